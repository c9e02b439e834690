<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="7" failures="0" errors="0" time="0.011259">
	<testsuite tests="7" failures="0" skipped="3" time="0.011000" name="example.com/mylib" timestamp="2026-12-30T23:35:43Z">
		<properties>
			<property name="go.version" value="go1.26.8 linux/amd64"></property>
		</properties>
		<testcase classname="example.com/mylib" name="TestGPU/copy/small" time="0.000000">
			<skipped message="=== RUN   TestGPU/copy/small&#xA;    a_test.go:3: no device&#xA;--- SKIP: TestGPU/copy/small (0.00s)&#xA;"></skipped>
		</testcase>
		<testcase classname="example.com/mylib" name="TestGPU/add" time="0.000000">
			<skipped message="=== RUN   TestGPU/add&#xA;    a_test.go:3: no device&#xA;--- SKIP: TestGPU/add (0.00s)&#xA;"></skipped>
		</testcase>
		<testcase classname="example.com/mylib" name="TestAdd/gpu" time="0.000000">
			<skipped message="=== RUN   TestAdd/gpu&#xA;    a_test.go:3: no device&#xA;--- SKIP: TestAdd/gpu (0.00s)&#xA;"></skipped>
		</testcase>
		<testcase classname="example.com/mylib" name="TestGPU/copy" time="0.000000"></testcase>
		<testcase classname="example.com/mylib" name="TestGPU" time="0.000000"></testcase>
		<testcase classname="example.com/mylib" name="TestAdd/cpu" time="0.000000"></testcase>
		<testcase classname="example.com/mylib" name="TestAdd" time="0.000000"></testcase>
	</testsuite>
</testsuites>