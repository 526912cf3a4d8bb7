/* The calls of CUDA's runtime that the manual makes, on the mock driver, which the real runtime cannot use. */
#ifndef GPUPRIM_DOCS_CUDA_ON_MOCK_H
#define GPUPRIM_DOCS_CUDA_ON_MOCK_H

#include <cuda.h>
#include <cuda_runtime_api.h>

#define RUNS_NO_KERNEL 1
#define BEGIN_BLOCK  \
  CUcontext context; \
  enter_context(&context);
#define END_BLOCK cuCtxPopCurrent(&context);

#include "checks.h"

static void enter_context(CUcontext* context) {
  expect_status(cuInit(0), HERE);
  expect_status(cuDevicePrimaryCtxRetain(context, 0), HERE);
  expect_status(cuCtxPushCurrent(*context), HERE);
}

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  CUdeviceptr address = 0;
  const CUresult result = cuMemAlloc(&address, bytes);
  *pointer = (void*)address;
  return (cudaError_t)result;
}

cudaError_t cudaFree(void* pointer) { return (cudaError_t)cuMemFree((CUdeviceptr)pointer); }
cudaError_t cudaStreamCreate(cudaStream_t* stream) { return (cudaError_t)cuStreamCreate(stream, 0); }
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return (cudaError_t)cuStreamDestroy(stream); }
cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return (cudaError_t)cuStreamSynchronize(stream); }

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, enum cudaMemcpyKind kind, cudaStream_t stream) {
  return (cudaError_t)cuMemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, bytes, stream);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode) {
  return (cudaError_t)cuStreamBeginCapture(stream, (CUstreamCaptureMode)mode);
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  *graph = NULL;
  return (cudaError_t)cuStreamEndCapture(stream, graph);
}

/* The mock enforces the rules of a capture, but keeps no graph. */
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long flags) {
  *executable = NULL;
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) { return cudaSuccess; }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) { return cudaSuccess; }
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return cudaSuccess; }

#endif
