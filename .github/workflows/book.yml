name: Test and publish

on:
  push:
    branches: [main]
  pull_request:

env:
  GRAPHOMICS_REQUIRE_DATA: "1"
  GRAPHOMICS_DATA: ${{ github.workspace }}/../graphomics-data
  # The one place that sets the repository's address, for Colab buttons and set-up cells.
  GRAPHOMICS_REPOSITORY: ${{ github.server_url }}/${{ github.repository }}

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - name: Lint, test, build and open the site
        run: CONDA=micromamba bash .ci/run
      - uses: actions/upload-pages-artifact@v3
        with:
          path: _build/html

  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-latest
    concurrency: publish
    permissions:
      contents: write
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - name: Publish the notebooks, with the address filled in, to the branch that Colab opens
        run: |
          branch=$(python3 -m tools.address)
          git -c user.name=Graphomics -c user.email=graphomics@example.invalid \
            commit --all --message "Fill in the repository's address"
          git push --force origin "HEAD:refs/heads/$branch"
      - id: pages
        uses: actions/deploy-pages@v4
