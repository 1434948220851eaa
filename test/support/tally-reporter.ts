/** Ends the run with one line of totals, after the names of any tests that were skipped. */
export default class TallyReporter {
  onTestRunEnd(modules) {
    const tests = modules.flatMap((module) => [...module.children.allTests()]);
    const inState = (state) => tests.filter((test) => test.result().state === state);
    for (const test of inState('skipped')) console.log(`skipped: ${test.fullName}`);
    const broken = modules.filter((module) => module.errors().length).length;
    console.log(
      `${inState('passed').length} passed, ${inState('failed').length + broken} failed, ${inState('skipped').length} skipped`,
    );
  }
}
