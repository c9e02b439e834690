probes:
  - {name: copy, junit: a.xml, uses_device: true, artifacts: core}
  - {name: a, run: x, max_skipped: 3}
  - {name: b, run: x, junit: [], uses_device: maybe}
  - {name: c, run: x, junit: ["", "[a"], max_skipped: 101%}
  - {name: d, run: x, junit: d.xml, max_skipped: -1}
  - {name: e, run: x}
expect:
  - {probe: e, test: "*"}
  - {probe: d, test: []}
