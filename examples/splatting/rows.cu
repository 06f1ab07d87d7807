// Adds 1,000 rows under 7 keys, and compares the sums with the host's.
#include "gpu.hpp"
#include "rows.hpp"

int main() {
  constexpr int count = 1000, key_count = 7;
  std::vector<int> keys(count);
  std::vector<NUMBER> columns(LENGTH * count), expected(LENGTH * key_count);
  for (int index = 0; index < count; ++index) {
    keys[index] = index * index % key_count;
    for (int column = 0; column < LENGTH; ++column)
      expected[keys[index] * LENGTH + column] += columns[column * count + index] = (index + column) % 13;
  }
  NUMBER *sums = upload(std::vector<NUMBER>(expected.size()));
  add_rows<<<(count + 255) / 256, 256>>>(count, upload(keys), upload(columns), sums);
  bool is_right = download(sums, expected.size()) == expected;
  std::puts(is_right ? "the sums are those of the host" : "the sums differ from those of the host");
  return is_right ? 0 : 1;
}
