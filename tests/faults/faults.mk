# The programs, linked so that their calls to the C library go through inject.c. sweep.py fails each in turn.

injector := $(BUILD)/obj/tests/faults/inject.o
injected_objects = $(patsubst $(BUILD)/%,$(1)/%,$(BUILD)/obj/cmd/$*.o $(CMD_OBJECTS) $(BUILD)/obj/kernels/absent.o $(LIBRARY))
link_injected = mkdir -p $(@D) && $(CC) $(LDFLAGS) -o $@ $(injector) $(call injected_objects,$(1)) $(GF_LIBS) \
	$$(nm $(injector) | sed -n 's/.* T __wrap_/-Wl,--wrap=/p')

$(BUILD)/injected/plain/%: $(injector) $(BUILD)/obj/kernels/absent.o $(BUILD)/bin/%
	$(call link_injected,$(BUILD)) $(CFLAGS)

$(BUILD)/injected/asan/%: $(injector) asan
	$(call link_injected,$(BUILD)/asan) -fsanitize=address,undefined

.PHONY: test-faults test-slow
test-faults: $(foreach flavour,plain asan,$(TOOLS:%=$(BUILD)/injected/$(flavour)/%))
	python3 -B tests/faults/sweep.py $(BUILD)/injected $(SCENARIOS)

test-slow: $(PROGRAMS)
	GF_BUILD=$(abspath $(BUILD)) bats --timing tests/slow
