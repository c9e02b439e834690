image: a
mounts: [".:/src"]
cache: [/, ccache, /src/, /b, /b]
images:
  a: {from: "debian:13", target: wheel, copy: {from: b, source: /x, target: /x}}
  b: {from: a}
  c: {from: "debian:13", copy: [{from: aa, source: x, target: /x}, {from: a}]}
