CUDA_OBJECTS := $(BUILD)/obj/kernels/absent.o
CUDA_LIBS :=
