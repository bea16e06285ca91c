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
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
          cache: pip
      - run: .ci/run
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: rebuilt-results
          path: |
            results/rebuilt/report.html
            results/rebuilt/tables
            results/rebuilt/logs
