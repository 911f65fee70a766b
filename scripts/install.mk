# install, uninstall, dist and deb. The first two honour PREFIX and DESTDIR, which may hold spaces.
PREFIX ?= /usr/local

# What is installed, as paths below PREFIX. All of it is laid out in $(BUILD) first.
shared_files := $(foreach page,$(notdir $(wildcard man/*.[1-9])),share/man/man$(subst .,,$(suffix $(page)))/$(page)) \
	$(TOOLS:%=share/bash-completion/completions/%) \
	$(TOOLS:%=share/zsh/site-functions/_%) \
	$(TOOLS:%=share/fish/vendor_completions.d/%.fish)
executables := $(TOOLS:%=bin/%) $(patsubst scripts/%,share/gfilters/%,$(wildcard scripts/recipes/*.*))

completion_sources := scripts/completions/generate.awk cmd/options.c cmd/%.c
completion = mkdir -p $(@D) && awk -v shell=$(1) -v tool=$* -f $^ >$@

$(BUILD)/share/bash-completion/completions/%: $(completion_sources)
	$(call completion,bash)
$(BUILD)/share/zsh/site-functions/_%: $(completion_sources)
	$(call completion,zsh)
$(BUILD)/share/fish/vendor_completions.d/%.fish: $(completion_sources)
	$(call completion,fish)
$(BUILD)/share/gfilters/%: scripts/%
	install -D $< $@
$(foreach section,1 5 7,$(eval $(BUILD)/share/man/man$(section)/%: man/%; install -D -m 644 $$< $$@))

.PHONY: install uninstall dist deb

all: $(addprefix $(BUILD)/,$(shared_files) $(executables))

install: all
	for file in $(executables); do install -D $(BUILD)/$$file "$(DESTDIR)$(PREFIX)/$$file" || exit; done
	for file in $(shared_files); do install -D -m 644 $(BUILD)/$$file "$(DESTDIR)$(PREFIX)/$$file" || exit; done

uninstall:
	for file in $(executables) $(shared_files); do rm -f "$(DESTDIR)$(PREFIX)/$$file" || exit; done
	rmdir "$(DESTDIR)$(PREFIX)/share/gfilters/recipes" "$(DESTDIR)$(PREFIX)/share/gfilters" 2>/dev/null || true

dist:
	tar -czf $(BUILD)/gfilters-$(VERSION).tar.gz --sort=name --owner=0 --group=0 --numeric-owner \
		--exclude=__pycache__ --transform='s,^,gfilters-$(VERSION)/,S' \
		$(wildcard .clang-* .gitignore *.md *.svg *.ini *.toml) LICENSE Makefile .ci cmd kernels lib man scripts tests

deb: all
	rm -rf $(BUILD)/deb
	umask 022 && $(MAKE) -o all install DESTDIR=$(BUILD)/deb/debian/gfilters PREFIX=/usr
	scripts/make-deb $(BUILD) $(VERSION)
