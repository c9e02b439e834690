<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="(empty)"
	tests="5"
	failures="1"
	disabled="1"
	skipped="2"
	hostname=""
	time="0"
	timestamp="2026-12-25T17:27:47"
	>
	<testcase name="add" classname="add" time="0.0224156" status="run">
		<properties/>
		<system-out></system-out>
	</testcase>
	<testcase name="sub" classname="sub" time="0.00430631" status="fail">
		<failure message="Failed"/>
		<properties/>
		<system-out>2 - 1 is not 0
</system-out>
	</testcase>
	<testcase name="fp64" classname="fp64" time="0.00732606" status="notrun">
		<skipped message="SKIP_RETURN_CODE=77"/>
		<properties/>
		<system-out></system-out>
	</testcase>
	<testcase name="later" classname="later" time="0" status="disabled">
		<properties/>
		<system-out>Disabled</system-out>
	</testcase>
	<testcase name="missing" classname="missing" time="0" status="notrun">
		<skipped message="Unable to find executable"/>
		<properties/>
		<system-out>Unable to find executable: ./renamed</system-out>
	</testcase>
</testsuite>
