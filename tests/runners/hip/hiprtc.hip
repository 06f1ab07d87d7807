// Compiles a kernel for whichever device hipRTC finds, and runs it.
#include "check.hpp"

extern "C" { // as in hiprtc.h
int hiprtcCreateProgram(void **, const char *, const char *, int, const char **, const char **);
int hiprtcCompileProgram(void *, int, const char **);
int hiprtcGetCodeSize(void *, size_t *);
int hiprtcGetCode(void *, char *);
}

int main() {
  const char *source = "extern \"C\" __global__ void square(int *v) { v[threadIdx.x] *= v[threadIdx.x] + warpSize; }";
  void *program;
  size_t size;
  CHECK(!hiprtcCreateProgram(&program, source, "square.hip", 0, nullptr, nullptr));
  CHECK(!hiprtcCompileProgram(program, 0, nullptr) && !hiprtcGetCodeSize(program, &size));
  std::vector<char> code(size);
  CHECK(!hiprtcGetCode(program, code.data()));

  hipModule_t module;
  hipFunction_t square;
  int *items = upload<int>({1, 2, 3});
  void *arguments[] = {&items};
  OK(hipModuleLoadData(&module, code.data())), OK(hipModuleGetFunction(&square, module, "square"));
  OK(hipModuleLaunchKernel(square, 1, 1, 1, 3, 1, 1, 0, 0, arguments, nullptr));
  for (int item : download(items, 3)) std::printf("%d ", item);
}
