name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
        # The recorder reads CPython's own structures, so each version has a wheel of its own.
        python: ["3.11", "3.12", "3.13", "3.14", "3.15"]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist --interpreter python${{ matrix.python }}
          manylinux: "2_28"
          rust-toolchain: stable
      - name: Record and replay with the wheel
        run: |
          python -m pip install dist/*.whl --requirement requirements/demo.txt
          python -m adb doctor
          python -m adb record -o shop.adb fixtures/agents/shop.py
          python -m adb replay shop.adb < fixtures/agents/shop.tour
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}-${{ matrix.python }}
          path: dist/*.whl
