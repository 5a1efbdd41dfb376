# A sweep in four shards on GitHub Actions. Copy it to .github/workflows/.
name: sweep
on:
  workflow_dispatch:
  schedule:
    - cron: "17 3 * * *"
permissions:
  contents: read

jobs:
  # Shards merge only if one executable ran them all, so it is built once.
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-go@v7
        with:
          go-version-file: go.mod
      - run: go build -o escrowsim ./cmd/escrowsim
      - uses: actions/upload-artifact@v7
        with:
          name: escrowsim
          path: escrowsim
          overwrite: true

  shard:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    env:
      INDEX: ${{ matrix.shard }}
      COUNT: ${{ strategy.job-total }}
      SEEDS: 4000000
      # Each run takes the next seeds. A job that is run again keeps its number, and so its seeds.
      RUN: ${{ github.run_number }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: escrowsim
      # This job fails only if it has no result. The verdict is for merge to give.
      - run: |
          chmod +x escrowsim
          ./escrowsim sweep --seed "$((RUN * SEEDS))" --seeds "$SEEDS" --shard "$INDEX/$COUNT" -o "shard-$INDEX.json" ||
            test -e "shard-$INDEX.json"
      - uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json
          overwrite: true

  merge:
    needs: [build, shard]
    # It runs after a lost shard too, to name it.
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: escrowsim
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
          merge-multiple: true
      - run: |
          chmod +x escrowsim
          ./escrowsim merge shards -o result.json --junit junit.xml
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: result
          path: |
            result.json
            junit.xml
          overwrite: true
