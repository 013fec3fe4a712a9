# Every target installs what it needs: a virtual environment in .venv, and Debian packages through sudo.

PYTHON ?= python3
# How many steps run side by side, and how many files of tests/integration within that step.
JOBS ?= 2
WORKERS ?= 3
BIN := $(CURDIR)/.venv/bin
VENV := .venv/.installed
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

LAB_PACKAGES := containernetworking-plugins debian-archive-keyring iproute2 iptables mmdebstrap nftables openssh-client podman runc
VM_PACKAGES := qemu-system-x86 qemu-utils
TEST_PACKAGES := $(shell sed 's/\#.*//' tests/packages.txt)

SCENARIOS := $(patsubst molecule/%/molecule.yml,scenario-%,$(sort $(wildcard molecule/*/molecule.yml)))
# The default scenario tests the lab itself.
ROLE_SCENARIOS := $(filter-out scenario-default,$(SCENARIOS))
AREA_TESTS := $(patsubst plugins/module_utils/areas/%/__init__.py,tests/unit/%,$(wildcard plugins/module_utils/areas/*/__init__.py))
LAB_CLEANUP := tests/integration/test_lab_cleanup.py
# A capture keeps no output of the site's commands, and a replay would run them again. They have capture tests of their own.
REPLAYED_TESTS := $(filter-out tests/unit/site,$(AREA_TESTS)) tests/unit/job
BENCHMARKS := $(filter-out benchmarks/score_% benchmarks/_%,$(sort $(wildcard benchmarks/*.py)))

export PATH := $(BIN):$(PATH)
# The tests start Python hundreds of times, and each would compile the checkout again.
unexport PYTHONDONTWRITEBYTECODE
# Nodes compile each Ansible module once, except where they must take as long as a user's.
export LAB_BYTECODE ?= keep
bench demo full-integration scenario-default: LAB_BYTECODE := discard
MAKEFLAGS += --no-print-directory

# Install those of the packages in $(1) that are missing. Without apt, the lab names the commands it lacks.
# The lock lets two makes take turns, where the second apt-get would fail.
define install
@command -v apt-get >/dev/null || exit 0; \
exec 9<Makefile; flock 9; \
missing=$$(for package in $(1); do \
  dpkg-query -Wf '$${db:Status-Status}' $$package 2>/dev/null | grep -qx installed || echo $$package; done); \
[ -n "$$missing" ] || exit 0; \
echo Installing $$missing; \
$(SUDO) apt-get update -qq; \
$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $$missing >/dev/null 9<&-
endef

# Make every target in $(1), $(2) at a time and even after one fails, and list how each went.
define each
+@summary=$$(mktemp); \
$(MAKE) --jobs=$(2) --keep-going --output-sync=recurse SUMMARY=$$summary $(addprefix timed-,$(1)); status=$$?; \
echo; cat $$summary; rm $$summary; exit $$status
endef

.PHONY: help demo test test-fast test-vm test-full lint unit replay integration scenarios scenario bench clean
.PHONY: ci beyond-ci full-integration full-vm lab-cleanup
.PHONY: images venv tools packages lab-tools vm-tools test-tools $(SCENARIOS)

help:  ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14

demo: $(VENV) lab-tools  ## Break a lab node, then check, repair and check it again
	@PYTHONPATH=tests $(BIN)/python -m lab.demo

test: $(VENV) test-tools lab-tools  ## Lint, unit and integration tests, and the roles' Molecule scenarios
	$(call each,integration unit lint $(ROLE_SCENARIOS),$(JOBS))

test-fast: $(VENV) test-tools  ## Lint and unit tests: no lab
	$(call each,lint unit,$(JOBS))

test-vm: $(VENV) lab-tools vm-tools  ## The tests that need a real kernel and a reboot
	$(BIN)/pytest --durations=5 -m 'not full' tests/vm

test-full:  ## Everything: what CI runs, then replay and the tests marked full
	$(call each,ci beyond-ci lab-cleanup,1)

ci:
	env -u MAKEFLAGS -u MAKELEVEL .ci/run

beyond-ci: tools
	$(call each,full-vm full-integration replay scenario-default,3)

full-integration: tools
	nice $(BIN)/pytest --durations=5 -m full --numprocesses=$(WORKERS) --dist=loadfile --ignore=$(LAB_CLEANUP) tests/integration

full-vm: tools
	$(BIN)/pytest --durations=5 -m full tests/vm

# No other lab may start meanwhile: it would remove the abandoned nodes that one of these tests looks for.
lab-cleanup: tools
	$(BIN)/pytest $(LAB_CLEANUP)

timed-%:
	@echo "==> $*"; start=$$(date +%s); result=ok; $(MAKE) $* || result=FAILED; \
	printf '%-32s %-6s %4d s\n' $* $$result $$(($$(date +%s) - start)) >>$(SUMMARY); [ $$result = ok ]

lint: $(VENV)  ## ruff, mypy and ansible-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	MYPYPATH=tests $(BIN)/mypy --package lab
	$(BIN)/ansible-lint

unit: $(VENV) test-tools  ## Unit tests
	$(BIN)/pytest -q tests/unit

replay: $(VENV) test-tools  ## The checks' unit tests, each also on captures of its node
	NODEMEND_REPLAY=1 $(BIN)/pytest -q --numprocesses=$(JOBS) $(REPLAYED_TESTS)

integration: $(VENV) test-tools lab-tools  ## Tests of the installed product, most on container nodes
	$(BIN)/pytest --durations=5 -m 'not full' --numprocesses=$(WORKERS) --dist=loadfile tests/integration

scenarios: $(VENV) lab-tools  ## Every Molecule scenario
	$(call each,$(SCENARIOS),$(JOBS))

scenario: scenario-$(or $(S),default)  ## One scenario: make scenario S=memlock

$(SCENARIOS): scenario-%: $(VENV) lab-tools
	$(BIN)/molecule test --no-command-borders --no-report --scenario-name $*

images: $(VENV) lab-tools  ## Only build the scenarios' images
	PYTHONPATH=tests $(BIN)/python -m lab build molecule/*/molecule.yml

bench: $(VENV) lab-tools  ## Benchmarks
	@status=0; for benchmark in $(BENCHMARKS); do \
	  echo "==> $$benchmark"; PYTHONPATH=tests $(BIN)/python $$benchmark || status=1; \
	done; exit $$status

clean: $(VENV)  ## Remove every lab, and the cached images and VM
	PYTHONPATH=tests $(BIN)/python -m lab clean --cache

venv: $(VENV)  ## Only install the development environment

$(VENV): pyproject.toml constraints.txt
	$(call install,$(shell $(PYTHON) -c 'import ensurepip' 2>/dev/null || echo python3-venv))
	[ -x $(BIN)/pip ] || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

tools: $(VENV) packages

packages:
	$(call install,$(LAB_PACKAGES) $(VM_PACKAGES) $(TEST_PACKAGES))

lab-tools:
	$(call install,$(LAB_PACKAGES))

vm-tools:
	$(call install,$(VM_PACKAGES))

test-tools:
	$(call install,$(TEST_PACKAGES))
