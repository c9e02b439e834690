<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="bun test" tests="4" assertions="1" failures="1" skipped="2" time="0.346424087">
  <testsuite name="math.test.js" file="math.test.js" tests="4" assertions="1" failures="1" skipped="2" time="0" hostname="vm">
    <testcase name="add" classname="" time="0.000115" file="math.test.js" line="2" assertions="0" />
    <testsuite name="floats" file="math.test.js" line="3" tests="3" assertions="1" failures="1" skipped="2" time="0.02" hostname="vm">
      <testcase name="sub" classname="floats" time="0.020929" file="math.test.js" line="3" assertions="1">
        <failure type="AssertionError" />
      </testcase>
      <testcase name="fp64" classname="floats" time="0" file="math.test.js" line="3" assertions="0">
        <skipped />
      </testcase>
      <testcase name="later" classname="floats" time="0" file="math.test.js" line="3" assertions="0">
        <skipped message="TODO" />
      </testcase>
    </testsuite>
  </testsuite>
</testsuites>
