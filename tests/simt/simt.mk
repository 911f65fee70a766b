# The stand-in for the CUDA runtime. For each FLAVOUR in SIMT_FLAVOURS:
#   $(CXX) $(SIMT_CXXFLAGS_FLAVOUR) -c x.cu -o x.o
#   $(CXX) x.o $(SIMT_RUNTIME_FLAVOUR) $(SIMT_LDFLAGS_FLAVOUR)

BUILD ?= build
SIMT_DIR := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
SIMT_FLAVOURS := plain asan race
simt_default_goal := $(.DEFAULT_GOAL)

simt_headers := $(wildcard $(addprefix $(SIMT_DIR)/,include/*.h include/simt/*.h include/cub/device/*.cuh))
simt_common := -std=c++17 -g -pthread -Wall -Wextra -I$(SIMT_DIR)/include
simt_asan := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# nvcc has #pragma unroll, and kernels read bytes through wider types.
simt_cu := -x c++ $(simt_common) -DGF_SIMT -Wno-unknown-pragmas -fno-strict-aliasing
SIMT_CXXFLAGS_plain := $(simt_cu) -O2
SIMT_CXXFLAGS_asan := $(simt_cu) -O1 -Dalways_inline=unused $(simt_asan)
SIMT_CXXFLAGS_race := $(simt_cu) -O1 -fsanitize=thread,alignment -fno-sanitize-recover=all \
	--param tsan-distinguish-volatile=1 --param tsan-instrument-func-entry-exit=0 \
	-U_FORTIFY_SOURCE $(foreach f,memcpy memmove memset memcmp,-D$(f)=simt_$(f))

SIMT_LDFLAGS_plain := -pthread -lstdc++ -Wl,--wrap=pthread_create
SIMT_LDFLAGS_asan := $(SIMT_LDFLAGS_plain) $(simt_asan)
SIMT_LDFLAGS_race := $(SIMT_LDFLAGS_plain)

simt_parts := algorithm copy device fiber grid memory process stream threads
simt_parts_race := hooks race
# A shadow stack would not survive the switch between fibers.
simt_runtime_flags := $(simt_common) -O2 -fcf-protection=none
simt_runtime_flags_asan := -O1 -g1 -fsanitize=address
simt_runtime_flags_race := -DSIMT_RACE

simt_selftest := $(BUILD)/simt-selftest
simt_selftest_inputs := $(simt_headers) $(SIMT_DIR)/selftest/harness.h $(SIMT_DIR)/simt.mk
simt_runtime_inputs := $(simt_headers) $(SIMT_DIR)/runtime/runtime.h $(SIMT_DIR)/simt.mk

define simt_flavour
SIMT_RUNTIME_$(1) := $(patsubst %,$(BUILD)/simt-$(1)/runtime/%.o,$(simt_parts) $(simt_parts_$(1)))

$$(SIMT_RUNTIME_$(1)): $(BUILD)/simt-$(1)/runtime/%.o: $(SIMT_DIR)/runtime/%.cpp $(simt_runtime_inputs)
	@mkdir -p $$(@D)
	$$(CXX) $(simt_runtime_flags) $(simt_runtime_flags_$(1)) $$(WERROR) -c $$< -o $$@

$(simt_selftest)/%-$(1).o: $(SIMT_DIR)/selftest/%.cu $(simt_selftest_inputs)
	@mkdir -p $$(@D)
	$$(CXX) $(SIMT_CXXFLAGS_$(1)) $$(WERROR) -c $$< -o $$@

$(simt_selftest)/correct-$(1) $(simt_selftest)/bugs-$(1): %: %.o $$(SIMT_RUNTIME_$(1))
	$$(CXX) $$^ $(SIMT_LDFLAGS_$(1)) -o $$@
endef
$(foreach flavour,$(SIMT_FLAVOURS),$(eval $(call simt_flavour,$(flavour))))

# The fibers that other processors use are tested on x86-64 too.
$(simt_selftest)/fiber-ucontext.o: $(SIMT_DIR)/runtime/fiber.cpp $(simt_runtime_inputs)
	@mkdir -p $(@D)
	$(CXX) $(simt_runtime_flags) -DSIMT_UCONTEXT $(WERROR) -c $< -o $@

$(simt_selftest)/correct-ucontext: $(simt_selftest)/correct-plain.o $(simt_selftest)/fiber-ucontext.o \
		$(filter-out %/fiber.o,$(SIMT_RUNTIME_plain))
	$(CXX) $^ $(SIMT_LDFLAGS_plain) -o $@

.PHONY: simt-selftest
simt-selftest: $(simt_selftest)/correct-ucontext \
	$(foreach flavour,$(SIMT_FLAVOURS),$(simt_selftest)/correct-$(flavour) $(simt_selftest)/bugs-$(flavour))

.DEFAULT_GOAL := $(simt_default_goal)
