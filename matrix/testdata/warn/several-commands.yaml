setup:
  - run:
      - cmake -B build
      - cmake --build build
probes:
  - name: scripts
    run:
      - ./build.sh
      - ./test.sh --all
  - name: make
    run:
      - make
      - ctest
  - {name: one-line, run: [./build.sh, ./test.sh --all]}
  # The others are single commands.
  - name: shell
    run:
      - sh
      - -c
      - make && make test
  - name: script
    run:
      - bash
      - ./test.sh
  - name: options
    run:
      - pytest
      - -k
      - not slow
  - {name: words, run: [/opt/my tools/bench, ./data, two words]}
