<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="1" skipped="2" tests="7" time="1.065" timestamp="2026-12-25T17:27:27.196025+00:00" hostname="vm"><testcase classname="test_math" name="test_add" time="0.001" /><testcase classname="test_math" name="test_sub" time="0.069"><failure message="AssertionError: a &lt;b&gt; &amp; #x1B[31mc&#10;assert (2 - 1) == 0">&gt;   def test_sub(): assert 2 - 1 == 0, "a &lt;b&gt; &amp; \x1b[31mc"
                    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
E   AssertionError: a &lt;b&gt; &amp; #x1B[31mc
E   assert (2 - 1) == 0

test_math.py:3: AssertionError</failure></testcase><testcase classname="test_math" name="test_fp64" time="0.000"><skipped type="pytest.skip" message="no fp64">/tmp/mysuite/test_math.py:4: no fp64</skipped></testcase><testcase classname="test_math" name="test_xfail" time="0.001"><skipped type="pytest.xfail" message="known" /></testcase><testcase classname="test_math" name="test_teardown" time="0.001"><error message="failed on teardown with &quot;RuntimeError: teardown&quot;">@pytest.fixture
    def broken():
        yield
&gt;       raise RuntimeError("teardown")
E       RuntimeError: teardown

test_math.py:11: RuntimeError</error></testcase><testcase classname="test_math.TestSizes" name="test_size[1]" time="0.001" /><testcase classname="test_math.TestSizes" name="test_size[a*b]" time="0.053" /></testsuite></testsuites>