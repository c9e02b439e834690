<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="(empty)"
	tests="2"
	failures="0"
	disabled="0"
	skipped="0"
	hostname=""
	time="0"
	timestamp="2026-12-30T23:36:02"
	>
	<testcase name="device" classname="device" time="0.00348577" status="run">
		<properties/>
		<system-out>Note: Google Test filter = Device.*
[==========] Running 1 test from 1 test suite.
[----------] Global test environment set-up.
[----------] 1 test from Device
[ RUN      ] Device.Copy
t.cc:3: Skipped
no device

[  SKIPPED ] Device.Copy (0 ms)
[----------] 1 test from Device (0 ms total)

[----------] Global test environment tear-down
[==========] 1 test from 1 test suite ran. (0 ms total)
[  PASSED  ] 0 tests.
[  SKIPPED ] 1 test, listed below:
[  SKIPPED ] Device.Copy
</system-out>
	</testcase>
	<testcase name="all" classname="all" time="0.00711563" status="run">
		<properties/>
		<system-out>[==========] Running 2 tests from 2 test suites.
[----------] Global test environment set-up.
[----------] 1 test from Math
[ RUN      ] Math.Add
[       OK ] Math.Add (0 ms)
[----------] 1 test from Math (0 ms total)

[----------] 1 test from Device
[ RUN      ] Device.Copy
t.cc:3: Skipped
no device

[  SKIPPED ] Device.Copy (0 ms)
[----------] 1 test from Device (0 ms total)

[----------] Global test environment tear-down
[==========] 2 tests from 2 test suites ran. (4 ms total)
[  PASSED  ] 1 test.
[  SKIPPED ] 1 test, listed below:
[  SKIPPED ] Device.Copy
</system-out>
	</testcase>
</testsuite>
