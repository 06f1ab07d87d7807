"""A logical device, and one dispatch on it. Only the worker process imports this."""

import struct
from collections import OrderedDict
from contextlib import ExitStack
from typing import Any, NamedTuple

import vulkan as vk

from wavecc.runners.vulkan.jobs import Dispatch, Failure, Outcome, Pipeline
from wavecc.runners.vulkan.physical import Physical

MAX_SECONDS = 600
_KEPT_PIPELINES = 64
_COMPUTE = vk.VK_SHADER_STAGE_COMPUTE_BIT
_STORAGE = vk.VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
_ALL_COMMANDS = vk.VK_PIPELINE_STAGE_ALL_COMMANDS_BIT
_FULL_SUBGROUPS = 2  # VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT, which the `vulkan` package lacks
_MAPPABLE = vk.VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | vk.VK_MEMORY_PROPERTY_HOST_COHERENT_BIT
_USAGE = vk.VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | vk.VK_BUFFER_USAGE_TRANSFER_SRC_BIT
_USAGE |= vk.VK_BUFFER_USAGE_TRANSFER_DST_BIT


class _Compiled(NamedTuple):
    pipeline: Any
    layout: Any
    set_layouts: list[Any]
    owner: ExitStack


class _Buffer(NamedTuple):
    local: Any  # in the device's own memory
    staging: Any
    mapped: Any  # the staging buffer's bytes
    whole: Any  # a region to copy


class Logical:
    def __init__(self, physical: Physical, robust: bool) -> None:
        families = vk.vkGetPhysicalDeviceQueueFamilyProperties(physical.handle)
        family = next((n for n, each in enumerate(families) if each.queueFlags & vk.VK_QUEUE_COMPUTE_BIT), None)
        if family is None:
            raise Failure("it has no queue for compute work")
        self._timestamp_bits = families[family].timestampValidBits
        self._tick_seconds = physical.properties.limits.timestampPeriod * 1e-9
        self._memory = vk.vkGetPhysicalDeviceMemoryProperties(physical.handle)
        queue = vk.VkDeviceQueueCreateInfo(queueFamilyIndex=family, queueCount=1, pQueuePriorities=[1.0])
        wanted = vk.VkDeviceCreateInfo(
            pNext=physical.enabled_features(robust),
            pQueueCreateInfos=[queue],
            ppEnabledExtensionNames=sorted(physical.extensions),
        )
        self._device = vk.vkCreateDevice(physical.handle, wanted, None)
        self._queue = vk.vkGetDeviceQueue(self._device, family, 0)
        self._family = family
        self._pipelines: OrderedDict[object, _Compiled] = OrderedDict()

    def dispatch(self, job: Dispatch) -> Outcome:
        compiled = self._compiled(job)
        owner = ExitStack()  # not closed after a failure: the device may still be at work, and the process ends
        buffers = [self._buffer(owner, data) for data in job.buffers]
        sets = self._descriptor_sets(owner, job, compiled, buffers)
        timer = self._create(owner, "QueryPool", queryType=vk.VK_QUERY_TYPE_TIMESTAMP, queryCount=2 * job.repeats)
        pool = self._create(owner, "CommandPool", queueFamilyIndex=self._family)
        wanted = vk.VkCommandBufferAllocateInfo(commandPool=pool, commandBufferCount=1)
        commands = vk.vkAllocateCommandBuffers(self._device, wanted)[0]

        vk.vkBeginCommandBuffer(commands, vk.VkCommandBufferBeginInfo())
        vk.vkCmdResetQueryPool(commands, timer, 0, 2 * job.repeats)
        vk.vkCmdBindPipeline(commands, vk.VK_PIPELINE_BIND_POINT_COMPUTE, compiled.pipeline)
        if sets:
            point = vk.VK_PIPELINE_BIND_POINT_COMPUTE
            vk.vkCmdBindDescriptorSets(commands, point, compiled.layout, 0, len(sets), sets, 0, None)
        if pushed := job.push_constants:
            vk.vkCmdPushConstants(commands, compiled.layout, _COMPUTE, 0, len(pushed), vk.ffi.from_buffer(pushed))
        for repeat in range(job.repeats):
            for buffer in [buffers[index] for index in job.outputs] if repeat else buffers:
                vk.vkCmdCopyBuffer(commands, buffer.staging, buffer.local, 1, [buffer.whole])
            _barrier(commands)
            self._stamp(commands, timer, 2 * repeat)
            vk.vkCmdDispatch(commands, *job.groups)
            self._stamp(commands, timer, 2 * repeat + 1)
            _barrier(commands)
        for index in job.outputs:
            vk.vkCmdCopyBuffer(commands, buffers[index].local, buffers[index].staging, 1, [buffers[index].whole])
        _barrier(commands)
        vk.vkEndCommandBuffer(commands)

        fence = self._create(owner, "Fence")
        vk.vkQueueSubmit(self._queue, 1, [vk.VkSubmitInfo(pCommandBuffers=[commands])], fence)
        vk.vkWaitForFences(self._device, 1, [fence], vk.VK_TRUE, MAX_SECONDS * 10**9)
        outcome = Outcome({index: buffers[index].mapped[:] for index in job.outputs}, self._times(timer, job.repeats))
        owner.close()
        return outcome

    def _create(self, owner: ExitStack, kind: str, **fields: Any) -> Any:
        """An object that lives until `owner` is closed."""
        handle = getattr(vk, f"vkCreate{kind}")(self._device, getattr(vk, f"Vk{kind}CreateInfo")(**fields), None)
        owner.callback(getattr(vk, f"vkDestroy{kind}"), self._device, handle, None)
        return handle

    # Pipelines

    def _compiled(self, job: Dispatch) -> _Compiled:
        slots = tuple((binding.set, binding.number) for binding in job.bindings)
        key = job.pipeline, slots, len(job.push_constants)
        if key not in self._pipelines:
            if len(self._pipelines) == _KEPT_PIPELINES:
                self._pipelines.popitem(last=False)[1].owner.close()
            self._pipelines[key] = self._compile(*key)
        self._pipelines.move_to_end(key)
        return self._pipelines[key]

    def _compile(self, wanted: Pipeline, slots: tuple[tuple[int, int], ...], pushed: int) -> _Compiled:
        owner, set_layouts = ExitStack(), []
        for current in range(max((set + 1 for set, _ in slots), default=0)):
            bindings = [
                vk.VkDescriptorSetLayoutBinding(number, _STORAGE, descriptorCount=1, stageFlags=_COMPUTE)
                for set, number in slots
                if set == current
            ]
            set_layouts.append(self._create(owner, "DescriptorSetLayout", pBindings=bindings))
        ranges = [vk.VkPushConstantRange(_COMPUTE, 0, pushed)] if pushed else []
        layout = self._create(owner, "PipelineLayout", pSetLayouts=set_layouts, pPushConstantRanges=ranges)

        values = b"".join(struct.pack("I", value) for _, value in wanted.constants)
        entries = [vk.VkSpecializationMapEntry(id, 4 * n, 4) for n, (id, _) in enumerate(wanted.constants)]
        constants = vk.VkSpecializationInfo(pMapEntries=entries, dataSize=len(values), pData=vk.ffi.from_buffer(values))
        size = vk.VkPipelineShaderStageRequiredSubgroupSizeCreateInfo(requiredSubgroupSize=wanted.subgroup_size)
        stage = vk.VkPipelineShaderStageCreateInfo(
            pNext=size if wanted.subgroup_size else None,
            flags=_FULL_SUBGROUPS * wanted.full_subgroups,
            stage=_COMPUTE,
            module=self._create(owner, "ShaderModule", codeSize=len(wanted.binary), pCode=wanted.binary),
            pName=wanted.entry,
            pSpecializationInfo=constants if entries else None,
        )
        described = vk.VkComputePipelineCreateInfo(stage=stage, layout=layout)
        try:
            pipeline = vk.vkCreateComputePipelines(self._device, None, 1, [described], None)[0]
        except vk.VkError as error:
            raise Failure(f"the driver could not compile the module ({type(error).__name__})") from None
        owner.callback(vk.vkDestroyPipeline, self._device, pipeline, None)
        return _Compiled(pipeline, layout, set_layouts, owner)

    # Memory

    def _buffer(self, owner: ExitStack, data: bytes) -> _Buffer:
        local, _ = self._allocate(owner, len(data), 0, vk.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)
        staging, memory = self._allocate(owner, len(data), _MAPPABLE, vk.VK_MEMORY_PROPERTY_HOST_CACHED_BIT)
        mapped = vk.vkMapMemory(self._device, memory, 0, len(data), 0)
        mapped[:] = data
        return _Buffer(local, staging, mapped, vk.VkBufferCopy(size=len(data)))

    def _allocate(self, owner: ExitStack, size: int, required: int, preferred: int) -> tuple[Any, Any]:
        buffer = self._create(owner, "Buffer", size=size, usage=_USAGE)
        needs = vk.vkGetBufferMemoryRequirements(self._device, buffer)
        flags = {n: self._memory.memoryTypes[n].propertyFlags for n in range(32) if needs.memoryTypeBits >> n & 1}
        # Vulkan promises a type with the required flags, and lists the faster of two alike first.
        chosen = max((n for n in flags if flags[n] & required == required), key=lambda n: flags[n] & preferred)
        wanted = vk.VkMemoryAllocateInfo(allocationSize=needs.size, memoryTypeIndex=chosen)
        memory = vk.vkAllocateMemory(self._device, wanted, None)
        owner.callback(vk.vkFreeMemory, self._device, memory, None)
        vk.vkBindBufferMemory(self._device, buffer, memory, 0)
        return buffer, memory

    def _descriptor_sets(
        self, owner: ExitStack, job: Dispatch, compiled: _Compiled, buffers: list[_Buffer]
    ) -> list[Any]:
        if not job.bindings:
            return []
        sizes = [vk.VkDescriptorPoolSize(_STORAGE, len(job.bindings))]
        pool = self._create(owner, "DescriptorPool", maxSets=len(compiled.set_layouts), pPoolSizes=sizes)
        wanted = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=compiled.set_layouts)
        sets = list(vk.vkAllocateDescriptorSets(self._device, wanted))
        writes = [
            vk.VkWriteDescriptorSet(
                dstSet=sets[binding.set],
                dstBinding=binding.number,
                descriptorCount=1,
                descriptorType=_STORAGE,
                pBufferInfo=[vk.VkDescriptorBufferInfo(buffers[binding.buffer].local, binding.offset, binding.size)],
            )
            for binding in job.bindings
        ]
        vk.vkUpdateDescriptorSets(self._device, len(writes), writes, 0, None)
        return sets

    # Time

    def _stamp(self, commands: Any, timer: Any, query: int) -> None:
        """Notes the time at which all earlier commands have finished."""
        if self._timestamp_bits:
            vk.vkCmdWriteTimestamp(commands, vk.VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timer, query)

    def _times(self, timer: Any, repeats: int) -> list[float]:
        if not self._timestamp_bits:
            return []
        ticks = vk.ffi.new("uint64_t[]", 2 * repeats)
        flags = vk.VK_QUERY_RESULT_64_BIT | vk.VK_QUERY_RESULT_WAIT_BIT
        vk.vkGetQueryPoolResults(self._device, timer, 0, len(ticks), 8 * len(ticks), ticks, 8, flags)
        spans = (ticks[2 * repeat + 1] - ticks[2 * repeat] for repeat in range(repeats))
        return [span % (1 << self._timestamp_bits) * self._tick_seconds for span in spans]


def _barrier(commands: Any) -> None:
    """What follows, on the device or the host, waits for what came before and sees what it wrote."""
    seen_by = vk.VK_ACCESS_MEMORY_READ_BIT | vk.VK_ACCESS_MEMORY_WRITE_BIT | vk.VK_ACCESS_HOST_READ_BIT
    barrier = vk.VkMemoryBarrier(srcAccessMask=vk.VK_ACCESS_MEMORY_WRITE_BIT, dstAccessMask=seen_by)
    after = _ALL_COMMANDS | vk.VK_PIPELINE_STAGE_HOST_BIT
    vk.vkCmdPipelineBarrier(commands, _ALL_COMMANDS, after, 0, 1, [barrier], 0, None, 0, None)
