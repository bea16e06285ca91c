name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test-and-reproduce:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - run: .ci/run
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: rebuilt-results
          path: |
            results/rebuilt/report.html
            results/rebuilt/tables
            results/rebuilt/logs
