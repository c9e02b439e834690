<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="3" failures="1" errors="0" uuid="d8ae5c33-2780-4091-9c8d-5e20c3559eca" timestamp="2026-12-25T17:28:04.987+00:00" time="1.448">
    <testsuite name="mylib" tests="3" disabled="0" errors="0" failures="1">
        <testcase name="add" classname="mylib" timestamp="2026-12-25T17:28:04.995+00:00" time="0.054">
        </testcase>
        <testcase name="second_try" classname="mylib" timestamp="2026-12-25T17:28:05.863+00:00" time="0.033">
            <flakyFailure timestamp="2026-12-25T17:28:04.991+00:00" time="0.864" message="thread &apos;second_try&apos; (11721) panicked at src/lib.rs:4:27" type="test failure with exit code 101">thread &apos;second_try&apos; (11721) panicked at src/lib.rs:4:27:
assertion failed: std::fs::remove_file(&quot;tried&quot;).is_ok() || std::fs::write(&quot;tried&quot;, &quot;&quot;).is_err()
stack backtrace:
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
                <system-out>
running 1 test
test second_try ... FAILED

failures:

failures:
    second_try

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 3 filtered out; finished in 0.80s

</system-out>
                <system-err>
thread &apos;second_try&apos; (11721) panicked at src/lib.rs:4:27:
assertion failed: std::fs::remove_file(&quot;tried&quot;).is_ok() || std::fs::write(&quot;tried&quot;, &quot;&quot;).is_err()
stack backtrace:
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
</system-err>
            </flakyFailure>
        </testcase>
        <testcase name="sub" classname="mylib" timestamp="2026-12-25T17:28:05.049+00:00" time="0.860">
            <failure message="thread &apos;sub&apos; (11725) panicked at src/lib.rs:2:20" type="test failure with exit code 101">thread &apos;sub&apos; (11725) panicked at src/lib.rs:2:20:
assertion `left == right` failed
  left: 1
 right: 0
stack backtrace:
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.</failure>
            <rerunFailure timestamp="2026-12-25T17:28:05.910+00:00" time="0.525" message="thread &apos;sub&apos; (11741) panicked at src/lib.rs:2:20" type="test failure with exit code 101">thread &apos;sub&apos; (11741) panicked at src/lib.rs:2:20:
assertion `left == right` failed
  left: 1
 right: 0
stack backtrace:
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
                <system-out>
running 1 test
test sub ... FAILED

failures:

failures:
    sub

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 3 filtered out; finished in 0.50s

</system-out>
                <system-err>
thread &apos;sub&apos; (11741) panicked at src/lib.rs:2:20:
assertion `left == right` failed
  left: 1
 right: 0
stack backtrace:
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
</system-err>
            </rerunFailure>
            <system-out>
running 1 test
test sub ... FAILED

failures:

failures:
    sub

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 3 filtered out; finished in 0.81s

</system-out>
            <system-err>
thread &apos;sub&apos; (11725) panicked at src/lib.rs:2:20:
assertion `left == right` failed
  left: 1
 right: 0
stack backtrace:
note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
</system-err>
        </testcase>
    </testsuite>
</testsuites>
