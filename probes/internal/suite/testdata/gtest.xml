<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="5" failures="1" disabled="1" errors="0" time="0." timestamp="2026-12-25T17:27:58.690" name="AllTests">
  <testsuite name="Math" tests="4" failures="1" disabled="1" skipped="1" errors="0" time="0." timestamp="2026-12-25T17:27:58.690">
    <testcase name="Add" file="t.cc" line="2" status="run" result="completed" time="0." timestamp="2026-12-25T17:27:58.690" classname="Math" />
    <testcase name="Sub" file="t.cc" line="3" status="run" result="completed" time="0." timestamp="2026-12-25T17:27:58.690" classname="Math">
      <failure message="t.cc:3&#x0A;Expected equality of these values:&#x0A;  2-1&#x0A;    Which is: 1&#x0A;  0&#x0A;" type=""><![CDATA[t.cc:3
Expected equality of these values:
  2-1
    Which is: 1
  0
]]></failure>
      <failure message="t.cc:3&#x0A;Value of: false&#x0A;  Actual: false&#x0A;Expected: true&#x0A;" type=""><![CDATA[t.cc:3
Value of: false
  Actual: false
Expected: true
]]></failure>
    </testcase>
    <testcase name="Fp64" file="t.cc" line="4" status="run" result="skipped" time="0." timestamp="2026-12-25T17:27:58.690" classname="Math">
      <skipped message="t.cc:4&#x0A;no fp64&#x0A;"><![CDATA[t.cc:4
no fp64
]]></skipped>
    </testcase>
    <testcase name="DISABLED_Later" file="t.cc" line="5" status="notrun" result="suppressed" time="0." timestamp="1970-01-01T00:00:00.000" classname="Math" />
  </testsuite>
  <testsuite name="Device" tests="1" failures="0" disabled="0" skipped="1" errors="0" time="0." timestamp="2026-12-25T17:27:58.690">
    <testcase name="Copy" file="t.cc" line="7" status="run" result="skipped" time="0." timestamp="1970-01-01T00:00:00.000" classname="Device">
      <skipped message="t.cc:7&#x0A;"><![CDATA[t.cc:7
]]></skipped>
    </testcase>
    <testcase name="" status="run" result="completed" classname="" time="0." timestamp="1970-01-01T00:00:00.000">
      <failure message="t.cc:6&#x0A;Failed&#x0A;no device&#x0A;" type=""><![CDATA[t.cc:6
Failed
no device
]]></failure>
    </testcase>
  </testsuite>
</testsuites>
