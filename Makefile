# docs/development.md lists the targets. Every .c file under core, api, server and tests is found.
BUILD ?= build
CFLAGS ?= -O2 -g
PREFIX ?= /usr/local

PACKAGES := libmicrohttpd gnutls jansson sqlite3 libpq openblas libsodium qhull_r zlib
# These are expanded only in recipes: on a fresh machine pkg-config arrives after make has started.
# Contraction is off so that the vector and the plain code give the same bits.
PROJECT_CFLAGS = -std=c11 -D_GNU_SOURCE -pthread -ffp-contract=off -fno-math-errno -ftree-vectorize -I. \
	-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES))) -isystem /usr/include/nifti
LIBRARIES = $(shell pkg-config --libs $(PACKAGES)) -lcsv -lhpdf -lnifti2 -lunistring -lm -pthread
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

SOURCES := $(sort $(shell find core api server tests -name '*.c'))
HEADERS := $(sort $(shell find core api server tests -name '*.h'))
objects = $(patsubst %.c,$(BUILD)/%.o,$(filter $(1),$(SOURCES)))
programs = $(patsubst %.c,$(BUILD)/%,$(filter $(1),$(SOURCES)))
support = $(filter-out $(BUILD)/$(1)/test_%,$(call objects,$(1)/%))

LIBRARY_OBJECTS := $(call objects,core/% api/%)
SERVER_OBJECTS := $(call objects,server/%)
UNIT_TESTS := $(call programs,tests/unit/test_%)
HTTP_TESTS := $(call programs,tests/http/test_%)
BENCHMARKS := $(call programs,tests/bench/%)

# A second make, with a job for each core unless the caller chose a number.
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
SUBMAKE_FLAGS = --no-print-directory $(JOBS)
INSTALL := deploy/install-dependencies
SANITIZERS := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
REDOCLY := @redocly/cli@1.34.5

.DELETE_ON_ERROR:
.PHONY: all programs dependencies demo test run-tests sanitize lint lint-format lint-warnings lint-scripts \
	lint-openapi lint-tidy format clean

all: $(BUILD)/neurodx

programs: $(BUILD)/neurodx $(UNIT_TESTS) $(HTTP_TESTS) $(BENCHMARKS)

$(BUILD)/neurodx: $(SERVER_OBJECTS) $(BUILD)/libneurodx.a
	$(LINK)

$(BUILD)/libneurodx.a: $(LIBRARY_OBJECTS)
	$(RM) $@
	$(AR) rcs $@ $^

$(UNIT_TESTS): %: %.o $(call support,tests/unit) $(BUILD)/libneurodx.a
	$(LINK) -lcmocka

$(HTTP_TESTS): %: %.o $(call support,tests/http) $(BUILD)/libneurodx.a
	$(LINK) -lcmocka -lcurl

$(BENCHMARKS): %: %.o $(BUILD)/libneurodx.a
	$(LINK)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# Files that api/embed.h compiles in, which the compiler's lists of dependencies miss.
$(BUILD)/api/formats/mapping.o: api/formats/dialects.json
$(BUILD)/api/formats/aliases.o: api/formats/regions.tsv
$(BUILD)/server/embedded.o: openapi.yaml $(wildcard migrations/*.sql migrations/*/*.sql)

COMMA := ,
CHART_JS ?= /usr/share/javascript/chart.js/chart.min.js
WEB_FILES := $(wildcard $(addprefix api/web/*.,html css js svg)) $(CHART_JS)
$(BUILD)/api/web/files.o: $(WEB_FILES)
$(BUILD)/api/web/files.o: PROJECT_CFLAGS += -DWEB_FILES='"$(addprefix $(COMMA),$(WEB_FILES))"'

-include $(SOURCES:%.c=$(BUILD)/%.d)

# docs/installation.md describes these.
.PHONY: install uninstall package check-package check-peers check-fresh-debian
DESTINATION = $(DESTDIR)$(PREFIX)

$(BUILD)/neurodx.1: $(BUILD)/neurodx deploy/make-manual
	deploy/make-manual $< >$@

install: $(BUILD)/neurodx $(BUILD)/neurodx.1
	install -D -t "$(DESTINATION)/bin" $(BUILD)/neurodx
	install -D -m 644 -t "$(DESTINATION)/share/man/man1" $(BUILD)/neurodx.1
	install -D -m 644 -t "$(DESTINATION)/share/doc/neurodx" README.md LICENSE openapi.yaml
	install -D -m 644 -t "$(DESTINATION)/share/doc/neurodx/docs" docs/*.md docs/*.png
	install -D -m 644 -t "$(DESTINATION)/share/doc/neurodx/deploy" deploy/nginx.conf deploy/alerts.yml \
		deploy/haproxy.cfg
	install -D -m 644 -t "$(DESTINATION)/share/doc/neurodx/deploy/orthanc" deploy/orthanc/neurodx.lua

uninstall:
	$(RM) -r "$(DESTINATION)/bin/neurodx" "$(DESTINATION)/share/man/man1/neurodx.1" \
		"$(DESTINATION)/share/doc/neurodx"

package:
	@$(INSTALL) build package
	@deploy/make-package $(BUILD)

check-package:
	@$(INSTALL) build demo package package-checks
	@tests/install/check-package

check-peers:
	@$(INSTALL) build demo peers
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all
	@tests/install/check-peers $(BUILD)

check-fresh-debian:
	@$(INSTALL) fresh-debian
	@tests/install/check-fresh-debian $(MIRROR)

dependencies:
	@$(INSTALL) build

demo:
	@$(INSTALL) build demo
	@echo 'Building $(BUILD)/neurodx'
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all
	@deploy/demo $(BUILD)/neurodx

test:
	@$(INSTALL) build test
	@$(MAKE) $(SUBMAKE_FLAGS) --output-sync=target run-tests

# One program alone: make build/tests/unit/test_input.run
TEST_RUNS := $(addsuffix .run,$(UNIT_TESTS) $(HTTP_TESTS))
.PHONY: $(TEST_RUNS)
run-tests: $(TEST_RUNS)
	@echo 'All $(words $^) test programs passed.'

$(HTTP_TESTS:=.run): $(BUILD)/neurodx
$(TEST_RUNS): %.run: %
	NEURODX_BINARY=$(abspath $(BUILD)/neurodx) $<

sanitize:
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)/sanitize \
		CFLAGS='-O2 -g -fno-omit-frame-pointer $(SANITIZERS)'

# make fuzz FUZZ_SECONDS=600 FUZZ_TARGETS='table dicom'. Without a time, the runs are fixed and brief.
FUZZ_SECONDS ?= 0
FUZZ_JOBS ?= $(shell nproc)
# An empty list is NULL with a count of 0, and clang's pointer check refuses NULL + 0.
FUZZ_FLAGS := -fsanitize=fuzzer-no-link $(SANITIZERS) -fno-sanitize=pointer-overflow -Wno-missing-field-initializers
.PHONY: fuzz

$(BUILD)/fuzzer: $(call objects,tests/fuzz/%) $(filter-out %/main.o,$(SERVER_OBJECTS)) $(BUILD)/libneurodx.a
	$(LINK) -fsanitize=fuzzer

fuzz:
	@$(INSTALL) build fuzz
	@$(MAKE) $(SUBMAKE_FLAGS) --silent $(BUILD)/fuzz/fuzzer BUILD=$(BUILD)/fuzz CC=clang \
		CFLAGS='-O1 -g -fno-omit-frame-pointer $(FUZZ_FLAGS)'
	@tests/fuzz/run $(BUILD)/fuzz/fuzzer $(FUZZ_SECONDS) $(FUZZ_JOBS) $(FUZZ_TARGETS)

# Each prints Markdown. OPTIONS=--help lists what it takes; docs/accuracy.md and
# docs/performance.md give the methods. check-X runs tests/bench/check_X.py, and bench-X runs X.py.
BENCH = /usr/bin/python3 tests/bench/$(subst -,_,$(1:bench-%=%)).py --build $(BUILD) $(OPTIONS)
WITH_DATA := check-data check-answers check-formats bench-accuracy bench-variants
WITHOUT_DATA := check-exemplars check-metrics bench-scale bench-worklist
.PHONY: bench-programs $(WITH_DATA) $(WITHOUT_DATA) bench bench-width

bench-programs:
	@$(INSTALL) build bench
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all $(BENCHMARKS)

$(WITH_DATA): bench-programs
	@$(call BENCH,$@) $(if $(DATA),--data $(DATA))

$(WITHOUT_DATA): bench-programs
	@$(call BENCH,$@)

bench: bench-programs
	@$(INSTALL) bench-http
	@$(call BENCH,speed)

bench-width: bench-programs
	@$(INSTALL) bench-width
	@$(call BENCH,$@)

# docs/images.md says what this shows.
.PHONY: check-images
check-images:
	@$(INSTALL) build images
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all
	@OPENBLAS_NUM_THREADS=1 /usr/bin/python3 tests/images/check_images.py --build $(BUILD)

# The manual's commands, and the HTTP tests' replies against openapi.yaml.
PAGES ?= $(wildcard docs/for-*.md)
.PHONY: check-pages check-replies

check-pages:
	@$(INSTALL) build demo contract
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all
	@/usr/bin/python3 tests/contract/check_pages.py $(BUILD)/neurodx $(PAGES)

check-replies:
	@$(INSTALL) build test contract
	@$(RM) -r $(BUILD)/replies && mkdir -p $(BUILD)/replies
	@NEURODX_REPLIES=$(abspath $(BUILD)/replies) \
		$(MAKE) $(SUBMAKE_FLAGS) --silent --output-sync=target $(HTTP_TESTS:=.run)
	@/usr/bin/python3 tests/contract/check_replies.py $(BUILD)/replies

# Orthanc listens on every address, so it runs in a network namespace that has only loopback.
.PHONY: check-pacs
check-pacs:
	@$(INSTALL) build pacs
	@tests/pacs/install-tools $(BUILD)/pacs-tools
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all
	@BUILD=$(BUILD) unshare --net $$([ "$$(id -u)" -eq 0 ] || echo --map-root-user) \
		sh -c 'ip link set lo up && exec /usr/bin/python3 tests/pacs/check_pacs.py $(OPTIONS)'

# The dashboard in headless Chromium, and its scripts' layout, lint and types.
NODE = NODE_PATH=$(abspath $(BUILD)/node/node_modules) $(BUILD)/node/node_modules/.bin
SCRIPTS := api/web/*.{js,ts,css,html} tests/browser/*.js
.PHONY: check-browser lint-web

$(BUILD)/node/package.json: tests/browser/package.json
	@$(INSTALL) node
	@mkdir -p $(@D) && cp $< $@
	npm install --prefix $(@D) --ignore-scripts --no-audit --no-fund

check-browser: $(BUILD)/node/package.json
	@$(INSTALL) build browser
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all
	NODE_PATH=$(abspath $(BUILD)/node/node_modules) NEURODX_BINARY=$(abspath $(BUILD)/neurodx) \
		node --test tests/browser/dashboard.test.js

lint-web: $(BUILD)/node/package.json
	$(NODE)/prettier --print-width 100 --check $(SCRIPTS:%='%')
	$(NODE)/eslint --config tests/browser/eslint.config.js api/web tests/browser
	$(NODE)/tsc --project api/web

# docs/storage.md says what each of these shows.
ROUNDS ?= 25
SOAK_SECONDS ?= 60
FAULTS = /usr/bin/python3 tests/faults/check_$(1).py
.PHONY: fault-programs check-faults check-races soak

fault-programs:
	@$(INSTALL) build faults
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all

check-faults: fault-programs
	@$(call FAULTS,schemas) --build $(BUILD) $(OPTIONS)
	@$(call FAULTS,full_disk) --build $(BUILD)
	@$(call FAULTS,crashes) --build $(BUILD) --rounds $(ROUNDS)

# ThreadSanitizer cannot map its shadow memory under the widest address randomisation.
check-races:
	@$(MAKE) --no-print-directory fault-programs BUILD=$(BUILD)/races \
		CFLAGS='-O2 -g -fsanitize=thread'
	@$$(setarch -R true 2>/dev/null && echo setarch -R) $(call FAULTS,races) --build $(BUILD)/races

soak: fault-programs
	@$(call FAULTS,soak) --build $(BUILD) --seconds $(SOAK_SECONDS) $(OPTIONS)

# The HTTP tests again on PostgreSQL. docs/replicas.md says what the second check shows.
.PHONY: replica-programs check-postgres check-replicas

replica-programs:
	@$(INSTALL) build test replicas
	@tests/replicas/install-tools $(BUILD)/replica-tools
	@$(MAKE) $(SUBMAKE_FLAGS) --silent all $(HTTP_TESTS)

check-postgres: replica-programs
	@/usr/bin/python3 tests/replicas/with_postgres.py $(BUILD) \
		$(MAKE) $(SUBMAKE_FLAGS) --silent --output-sync=target $(HTTP_TESTS:=.run)

check-replicas: replica-programs
	@/usr/bin/python3 tests/replicas/check_replicas.py --build $(BUILD)

lint:
	@$(INSTALL) build test lint
	@$(MAKE) $(SUBMAKE_FLAGS) --output-sync=target --keep-going \
		lint-format lint-scripts lint-openapi lint-web lint-warnings lint-tidy

lint-format:
	@clang-format --dry-run --Werror $(SOURCES) $(HEADERS)

lint-warnings:
	@$(MAKE) --silent programs BUILD=$(BUILD)/strict CFLAGS='-O2 -Werror'

lint-scripts:
	shellcheck $(shell grep -rlE '^#!/bin/(ba)?sh' .ci deploy tests)
	/usr/bin/python3 -m flake8 --max-line-length=100 tests

lint-openapi:
	REDOCLY_TELEMETRY=off REDOCLY_SUPPRESS_UPDATE_NOTICE=true \
		npx --yes $(REDOCLY) lint --config .redocly.yaml openapi.yaml

# One file alone: make core/table.c.tidy
.PHONY: $(SOURCES:=.tidy)
lint-tidy: $(SOURCES:=.tidy)
$(SOURCES:=.tidy): %.tidy: %
	@clang-tidy --quiet $< -- $(PROJECT_CFLAGS) $(CPPFLAGS) -fno-caret-diagnostics

format:
	clang-format -i $(SOURCES) $(HEADERS)

clean:
	$(RM) -r $(BUILD)
