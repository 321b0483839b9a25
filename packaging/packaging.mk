# If PREFIX were in the environment, conda's pkg-config would look for the libraries under it.
unexport PREFIX

BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
INSTALL ?= install

INSTALLED_PROGRAM = $(DESTDIR)$(BINDIR)/gpumemtop
INSTALLED_MANUAL = $(DESTDIR)$(DATADIR)/man/man1/gpumemtop.1
INSTALLED_BASH = $(DESTDIR)$(DATADIR)/bash-completion/completions/gpumemtop
INSTALLED_ZSH = $(DESTDIR)$(ZSH_COMPLETIONS)/_gpumemtop
ZSH_COMPLETIONS ?= $(DATADIR)/zsh/site-functions

.PHONY: deps install uninstall dist deb

deps:
	@CC='$(CC)' PKG_CONFIG='$(PKG_CONFIG)' PYTHON='$(PYTHON)' packaging/deps.sh

install: $(PROGRAM)
	$(INSTALL) -D -m 755 $(PROGRAM) "$(INSTALLED_PROGRAM)"
	$(INSTALL) -D -m 644 man/gpumemtop.1 "$(INSTALLED_MANUAL)"
	$(INSTALL) -D -m 644 packaging/completions/gpumemtop.bash "$(INSTALLED_BASH)"
	$(INSTALL) -D -m 644 packaging/completions/_gpumemtop "$(INSTALLED_ZSH)"

uninstall:
	$(RM) "$(INSTALLED_PROGRAM)" "$(INSTALLED_MANUAL)" "$(INSTALLED_BASH)" "$(INSTALLED_ZSH)"

dist:
	+CC='$(CC)' packaging/dist/build.sh $(VERSION) $(abspath $(BUILD))

deb:
	packaging/build-deb.sh $(VERSION) $(abspath $(BUILD))
