# make install (PREFIX, DESTDIR), make uninstall and make deb.
PREFIX ?= /usr/local
# sh and zsh leave the tilde in PREFIX=~/.local.
override PREFIX := $(patsubst ~/%,$(HOME)/%,$(PREFIX))
DEB := $(BUILD)/pmuscope_$(VERSION)_amd64.deb

.PHONY: install uninstall deb
all: $(BUILD)/pmuscope.1

$(BUILD)/pmuscope.1: $(BUILD)/pmuscope
	$(QUIET)$< help --man >$@

# The program finds its own files by their place beside bin, so the tree can be moved.
define install_tree
	$(QUIET)install -D -t "$(1)/bin" $(BUILD)/pmuscope
	$(QUIET)install -D -t "$(1)/lib/pmuscope" -m 644 $(LIBEXEC_FILES)
	$(QUIET)cd "$(1)/lib/pmuscope" && chmod 755 $(notdir $(filter %.sh %/pmuscope-sim,$(LIBEXEC_FILES)))
	$(QUIET)cp -r $(BUILD)/code "$(1)/lib/pmuscope"
	$(QUIET)test ! -d $(EVENT_TABLES) || cp -r $(EVENT_TABLES) "$(1)/lib/pmuscope"
	$(QUIET)chmod -R u=rwX,go=rX "$(1)/lib/pmuscope"
	$(QUIET)install -D -t "$(1)/share/man/man1" -m 644 $(BUILD)/pmuscope.1
	$(QUIET)install -D -t "$(1)/share/doc/pmuscope" -m 644 LICENSE $(wildcard README.md)
	$(QUIET)install -D -t "$(1)/share/doc/pmuscope/docs" -m 644 $(wildcard docs/*.*)
endef

install: all
	$(call install_tree,$(DESTDIR)$(PREFIX))

uninstall:
	cd "$(DESTDIR)$(PREFIX)" && \
		rm -rf bin/pmuscope lib/pmuscope share/man/man1/pmuscope.1 share/doc/pmuscope

deb: all
	@rm -rf $(BUILD)/deb
	$(call install_tree,$(BUILD)/deb/usr)
	$(QUIET)packaging/make-deb.sh $(BUILD)/deb $(VERSION) $(DEB)
	@echo $(DEB)

test-system: deb
