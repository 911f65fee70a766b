# The CUDA back end. Sets CUDA_OBJECTS and CUDA_LIBS, and adds the targets that run it without a GPU.

# CUDA_ARCH lists the architectures that get machine code, such as '80 90', or is `release` for all of these.
# The last also gets PTX, which the driver compiles for a later card, but only under --device=cuda.
release_archs := 75 80 86 89 90 100 120
NVCCFLAGS ?= -O2

cuda_sources := $(wildcard kernels/*.cu)
cuda_headers := $(wildcard kernels/*.cuh lib/device/*.h lib/base/*.h lib/row/*.h)
cuda_includes := -Ilib -Ikernels
parity_objects := $(addprefix $(BUILD)/obj/,tests/unit/parity.o tests/unit/programs.o tests/unit/shapes.o)

ifeq ($(NVCC),)
CUDA_OBJECTS := $(BUILD)/obj/kernels/absent.o
CUDA_LIBS :=
cuda_compile := none

.PHONY: no-nvcc
all: no-nvcc
no-nvcc:
	@echo 'No nvcc: these programs have the CPU back end only.'
else
cuda_home := $(abspath $(dir $(realpath $(shell command -v $(NVCC))))..)
known_to_nvcc = $(filter $(patsubst sm_%,%,$(shell $(NVCC) --list-gpu-code)),$(1))

# Without CUDA_ARCH, a package is for other machines' cards, and any other build is for this machine's. Failing
# that it is for the oldest architecture, whose PTX runs on every card.
ifeq ($(CUDA_ARCH)$(filter deb,$(MAKECMDGOALS)),deb)
CUDA_ARCH := $(call known_to_nvcc,$(release_archs))
endif
CARD_ARCH ?= $(call known_to_nvcc,$(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | tr -d . | sort -nu))
CARD_ARCH := $(if $(CUDA_ARCH),,$(CARD_ARCH))
cuda_archs := $(or $(patsubst release,$(release_archs),$(CUDA_ARCH)),$(CARD_ARCH),$(firstword $(release_archs)))
cuda_compile := $(NVCC) $(cuda_includes) -std=c++17 --threads 0 \
	$(foreach arch,$(cuda_archs),-gencode arch=compute_$(arch),code=sm_$(arch)) \
	-gencode arch=compute_$(lastword $(cuda_archs)),code=compute_$(lastword $(cuda_archs)) \
	$(addprefix -Xcompiler=,-Wall -Wextra -Wno-missing-field-initializers -fno-exceptions $(WERROR)) \
	$(if $(WERROR),-Werror all-warnings -Xptxas -warn-spills) $(NVCCFLAGS)

CUDA_OBJECTS := $(cuda_sources:%.cu=$(BUILD)/obj/%.o)
# Only a few guards come from libstdc++, and loading all of it would double the time that a run takes to start.
CUDA_LIBS := -L$(cuda_home)/lib64 -L$(cuda_home)/lib -lcudart_static -l:libstdc++.a -static-libgcc -ldl -lrt

$(BUILD)/obj/%.o: %.cu $(BUILD)/cuda-flags
	@mkdir -p $(@D)
	$(cuda_compile) -MMD -MP -c -o $@ $<

# What scripts/gpu-check and scripts/gpu-bench run besides the four programs.
.PHONY: gpu-tools
gpu-tools: $(PROGRAMS) $(addprefix $(BUILD)/gpu/,parity rates generate torch_rates.py)

# The same with the scripts, in a folder that needs only libc and libz, and runs from wherever it is copied. To stay
# under 40 MiB it is stripped, its kernels are compressed, and it is for sm_90 alone unless CUDA_ARCH is given.
.PHONY: gpu-kit
gpu-kit:
	$(MAKE) gpu-tools BUILD=$(BUILD)/bare ISAL= ZSTD= LZMA= BZIP2= UTF8PROC= PCRE2= CUDA_ARCH='$(or $(CUDA_ARCH),90)' \
		NVCCFLAGS='$(NVCCFLAGS) -Xfatbin=-compress-all'
	rm -rf $(BUILD)/gpu-kit
	mkdir -p $(BUILD)/gpu-kit
	cp -R $(BUILD)/bare/bin $(BUILD)/bare/gpu scripts/gpu-check scripts/gpu-bench $(BUILD)/gpu-kit
	cd $(BUILD)/gpu-kit && strip bin/* gpu/parity gpu/rates gpu/generate
	du -sh $(BUILD)/gpu-kit

$(BUILD)/gpu/generate: scripts/bench/generate.c
	@mkdir -p $(@D)
	$(CC) -O2 -o $@ $< -lm

$(BUILD)/gpu/torch_rates.py: scripts/gpu/torch_rates.py
	install -D -m 644 $< $@

$(BUILD)/gpu/parity: $(parity_objects)
$(BUILD)/gpu/rates: $(BUILD)/obj/scripts/gpu/rates.o
$(BUILD)/gpu/parity $(BUILD)/gpu/rates: $(CUDA_OBJECTS) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(LIBRARY) $(CUDA_LIBS) $(GF_LIBS)
endif

# The stand-in depends on this file too, so the programs are linked again when nvcc comes or goes.
ifneq ($(file <$(BUILD)/cuda-flags),$(cuda_compile))
$(shell mkdir -p $(BUILD))
$(file >$(BUILD)/cuda-flags,$(cuda_compile))
endif
$(BUILD)/obj/kernels/absent.o: $(BUILD)/cuda-flags

include tests/simt/simt.mk

SIMT_CXXFLAGS_coverage := $(SIMT_CXXFLAGS_plain) -O0 --coverage -fprofile-update=atomic
SIMT_LDFLAGS_coverage := $(SIMT_LDFLAGS_plain) --coverage
SIMT_RUNTIME_coverage := $(SIMT_RUNTIME_plain)

SIMT_CXXFLAGS_real := $(SIMT_CXXFLAGS_plain) -DGF_REAL_SIZES
SIMT_LDFLAGS_real := $(SIMT_LDFLAGS_plain)
SIMT_RUNTIME_real := $(SIMT_RUNTIME_plain)

# Row logic then takes its branches for the device, such as loading only aligned words.
as_on_card := -D__CUDA_ARCH__=900 -include cuda_runtime.h

# The programs and the parity test, with g++'s build of the kernels in place of nvcc's.
define simulated_programs
simulated_$(1) := $(cuda_sources:%.cu=$(BUILD)/simt-$(1)/%.o) $(SIMT_RUNTIME_$(1)) $(LIBRARY)

$(BUILD)/simt-$(1)/%.o: %.cu $(cuda_headers) $(simt_headers) kernels/kernels.mk
	@mkdir -p $$(@D)
	$$(CXX) $(SIMT_CXXFLAGS_$(1)) $(as_on_card) $(cuda_includes) -Wno-missing-field-initializers $$(WERROR) -c -o $$@ $$<

$(BUILD)/simt-$(1)/bin/%: $(BUILD)/obj/cmd/%.o $(CMD_OBJECTS) $$(simulated_$(1))
	@mkdir -p $$(@D)
	$$(CXX) $$(LDFLAGS) -o $$@ $$^ $(SIMT_LDFLAGS_$(1)) $$(GF_LIBS)

$(BUILD)/simt-$(1)/parity: $(parity_objects)
$(BUILD)/simt-$(1)/rates: $(BUILD)/simt-$(1)/scripts/gpu/rates.o
$(BUILD)/simt-$(1)/parity $(BUILD)/simt-$(1)/rates: $$(simulated_$(1))
	$$(CXX) $$(LDFLAGS) -o $$@ $$(filter %.o,$$^) $(LIBRARY) $(SIMT_LDFLAGS_$(1)) $$(GF_LIBS)

.PHONY: simt-$(1)
simt-$(1): $(TOOLS:%=$(BUILD)/simt-$(1)/bin/%) $(BUILD)/simt-$(1)/parity
endef
$(foreach flavour,$(SIMT_FLAVOURS) coverage real,$(eval $(call simulated_programs,$(flavour))))

$(BUILD)/steering: $(BUILD)/obj/tests/simt/steering.o $(LIBRARY)
	$(CC) $(CFLAGS) $(LDFLAGS) -Wl,--wrap=gf_start_quiet_thread,--wrap=gf_seconds,--defsym=__wrap_gf_seconds=made_up_seconds -o $@ $^ $(GF_LIBS)

.PHONY: simt kernel-coverage
simt: $(addprefix simt-,$(or $(GF_SIMT_FLAVOURS),$(SIMT_FLAVOURS))) $(BUILD)/simt-plain/rates $(BUILD)/steering

kernel-coverage: simt-coverage $(BUILD)/simt-coverage/rates $(BUILD)/steering
	rm -f $(BUILD)/simt-coverage/kernels/*.gcda
	GF_BUILD=$(abspath $(BUILD)) GF_SIMT_FLAVOURS=coverage bats tests/cuda*.bats
	gcov --stdout $(BUILD)/simt-coverage/kernels/*.gcda >$(BUILD)/simt-coverage/lines
	awk -v least=95 -f tests/simt/coverage.awk $(BUILD)/simt-coverage/lines
