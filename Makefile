# Programs other than Rust's come from KUBEBUILDER_ASSETS or PATH, else from conda-forge: see scripts/tools.
with = tools=$$(scripts/tools $(1)) && export PATH="$$tools:$$PATH" &&
floor = $(or $(CARGO_TARGET_DIR),target)/release/floor

.PHONY: demo playground test lint generate dist bench fuzz

# A real API server, kubectl refused by holdfast, and the same refusals offline.
demo:
	scripts/demo

# The same, and it stays up until Ctrl-C.
playground:
	scripts/demo --stay

test: lint
	$(call with,kube-apiserver kube-controller-manager etcd kubectl helm kustomize flux promtool docker-registry) cargo test --locked

lint:
	cargo fmt --all --check
	rustfmt --check --edition 2024 fuzz/targets/*.rs
	cargo clippy --locked --workspace --all-targets -- -D warnings
	$(call with,shellcheck) shellcheck scripts/* .ci/run
	$(call with,ruff) ruff check bench && ruff format --check bench
	$(call with,mypy) mypy --strict bench
	$(call with,actionlint shellcheck) actionlint
	$(call with,cargo-deny) cargo-deny check licenses bans

# Every generated file. The tests check that they are current.
generate:
	cargo xtask generate

# What a release publishes for this platform, in target/publish.
dist:
	scripts/dist

# Measures the published binary, or the one that HOLDFAST names. Also needs h2load, GNU time and openssl.
bench:
	cargo build --locked --release --package floor
	holdfast=$${HOLDFAST:-$$(scripts/build)} && $(call with,opa conftest kube-apiserver etcd kubectl kustomize) \
	  bench/report.py "$$holdfast" $(floor) $(BENCH_FLAGS) && bench/roots.py "$$holdfast"

# Needs cargo-fuzz.
fuzz:
	scripts/fuzz
