<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="4" failures="2" errors="1" time="0.005388">
	<testsuite tests="0" failures="0" time="0.000000" name="" timestamp="0001-01-01T00:00:00Z">
		<properties>
			<property name="go.version" value="go1.26.8 linux/amd64"></property>
		</properties>
	</testsuite>
	<testsuite tests="4" failures="1" skipped="1" time="0.005000" name="example.com/mylib" timestamp="2026-12-25T17:28:59Z">
		<properties>
			<property name="go.version" value="go1.26.8 linux/amd64"></property>
		</properties>
		<testcase classname="example.com/mylib" name="TestSub" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestSub&#xA;    m_test.go:4: 2 - 1 is not 0&#xA;--- FAIL: TestSub (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/mylib" name="TestFP64" time="0.000000">
			<skipped message="=== RUN   TestFP64&#xA;    m_test.go:5: no fp64&#xA;--- SKIP: TestFP64 (0.00s)&#xA;"></skipped>
		</testcase>
		<testcase classname="example.com/mylib" name="TestAdd/small" time="0.000000"></testcase>
		<testcase classname="example.com/mylib" name="TestAdd" time="0.000000"></testcase>
	</testsuite>
	<testsuite tests="0" failures="0" time="0.000000" name="example.com/mylib/broken" timestamp="2026-12-25T17:28:59Z">
		<properties>
			<property name="go.version" value="go1.26.8 linux/amd64"></property>
		</properties>
		<testcase classname="" name="TestMain" time="0.000000">
			<failure message="Failed" type="">FAIL&#x9;example.com/mylib/broken [build failed]&#xA;</failure>
		</testcase>
	</testsuite>
</testsuites>