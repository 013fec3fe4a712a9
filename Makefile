# Every target installs what it needs: a virtual environment in .venv, and Debian packages through sudo.

PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
VENV := .venv/.installed
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

LAB_PACKAGES := containernetworking-plugins debian-archive-keyring iptables mmdebstrap nftables openssh-client podman runc
VM_PACKAGES := qemu-system-x86 qemu-utils
TEST_PACKAGES := $(shell sed 's/\#.*//' tests/packages.txt)

SCENARIOS := $(patsubst molecule/%/molecule.yml,scenario-%,$(sort $(wildcard molecule/*/molecule.yml)))
BENCHMARKS := $(filter-out benchmarks/score_% benchmarks/_%,$(sort $(wildcard benchmarks/*.py)))

export PATH := $(BIN):$(PATH)
# The tests start Python hundreds of times, and each would compile the checkout again.
unexport PYTHONDONTWRITEBYTECODE
MAKEFLAGS += --no-print-directory

# Install those of the packages in $(1) that are missing. Without apt, the lab names the commands it lacks.
define install
@command -v apt-get >/dev/null || exit 0; \
missing=$$(for package in $(1); do \
  dpkg-query -Wf '$${db:Status-Status}' $$package 2>/dev/null | grep -qx installed || echo $$package; done); \
[ -n "$$missing" ] || exit 0; \
echo Installing $$missing; \
$(SUDO) apt-get update -qq; \
$(SUDO) env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $$missing >/dev/null
endef

# Make every target in $(1), even after one fails, and list how each went.
define each
@summary=; status=0; \
for step in $(1); do \
  echo "==> $$step"; start=$$(date +%s); result=ok; \
  $(MAKE) $$step || { result=FAILED; status=1; }; \
  summary=$$(printf '%s\n%-32s %-6s %4d s' "$$summary" $$step $$result $$(($$(date +%s) - start))); \
done; \
echo "$$summary"; exit $$status
endef

.PHONY: help demo test test-lab test-fast test-vm lint unit integration scenarios scenario bench clean
.PHONY: images venv lab-tools vm-tools test-tools $(SCENARIOS)

help:  ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14

demo: $(VENV) lab-tools  ## Break a lab node, then check, repair and check it again
	@PYTHONPATH=tests $(BIN)/python -m lab.demo

test: $(VENV) test-tools lab-tools  ## Lint, unit and integration tests, and every Molecule scenario
	@# What needs no lab runs beside the one lab, which mostly waits, and reports after it.
	@log=$$(mktemp); nice $(MAKE) --keep-going images test-fast >$$log 2>&1 & fast=$$!; \
	$(MAKE) test-lab; status=$$?; wait $$fast || status=1; cat $$log; rm $$log; exit $$status

test-lab: $(VENV) test-tools lab-tools
	$(call each,integration $(SCENARIOS))

test-fast: $(VENV) test-tools  ## Lint and unit tests: no lab
	$(call each,lint unit)

test-vm: $(VENV) lab-tools vm-tools  ## The tests that need a real kernel and a reboot
	$(BIN)/pytest --durations=5 tests/vm

lint: $(VENV)  ## ruff, mypy and ansible-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	MYPYPATH=tests $(BIN)/mypy --package lab
	$(BIN)/ansible-lint

unit: $(VENV) test-tools  ## Unit tests
	$(BIN)/pytest -q tests/unit

integration: $(VENV) test-tools lab-tools  ## Tests of the installed product, most on container nodes
	$(BIN)/pytest --durations=5 tests/integration

scenarios: $(VENV) lab-tools  ## Every Molecule scenario
	$(call each,$(SCENARIOS))

scenario: scenario-$(or $(S),default)  ## One scenario: make scenario S=memlock

$(SCENARIOS): scenario-%: $(VENV) lab-tools
	$(BIN)/molecule test --no-command-borders --no-report --scenario-name $*

images: $(VENV) lab-tools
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

lab-tools:
	$(call install,$(LAB_PACKAGES))

vm-tools:
	$(call install,$(VM_PACKAGES))

test-tools:
	$(call install,$(TEST_PACKAGES))
