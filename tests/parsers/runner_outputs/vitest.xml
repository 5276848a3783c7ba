<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="4" failures="2" errors="0" time="0.351">
    <testsuite name="v/a.test.mjs" timestamp="2026-12-31T00:32:57.870Z"  tests="4" failures="2" errors="0" skipped="1" time="0.01755068">
        <testcase classname="v/a.test.mjs" name="fares &gt; splits evenly" time="0.004422934">
            <system-out>
Error: just a log

            </system-out>
        </testcase>
        <testcase classname="v/a.test.mjs" name="fares &gt; shares &gt; gives the last share" time="0.009831876">
            <failure message="expected 3 to be 4 // Object.is equality" type="AssertionError">
AssertionError: expected 3 to be 4 // Object.is equality

- Expected
+ Received

- 4
+ 3

 ❯ v/a.test.mjs:2:184
            </failure>
        </testcase>
        <testcase classname="v/a.test.mjs" name="fares &gt; labels" time="0.001307001">
            <failure message="Cannot read properties of undefined (reading &apos;trim&apos;)" type="TypeError">
TypeError: Cannot read properties of undefined (reading &apos;trim&apos;)
 ❯ Module.exports.label src/fare.js:2:27
 ❯ v/a.test.mjs:2:215
            </failure>
        </testcase>
        <testcase classname="v/a.test.mjs" name="fares &gt; refunds" time="0">
            <skipped/>
        </testcase>
    </testsuite>
</testsuites>
