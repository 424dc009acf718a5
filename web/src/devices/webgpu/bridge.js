// The functions that browser_driver.cpp imports, as a library for Emscripten's linker.

addToLibrary({
  $invokeDriver: (method, numbers, count) => {
    const driver = Module["driver"];
    const fail = (error) => {
      driver.fault = error.message;
      return NaN;
    };
    const answer = (result) => Number(result ?? 0);
    try {
      const result = driver[UTF8ToString(method)](...new Float64Array(HEAPU8.buffer, numbers, count));
      return result instanceof Promise ? result.then(answer, fail) : answer(result);
    } catch (error) {
      return fail(error);
    }
  },
  $invokeDriver__deps: ["$UTF8ToString"],

  call_driver: (method, numbers, count) => invokeDriver(method, numbers, count),
  call_driver__deps: ["$invokeDriver"],

  // Unwinding the stack takes time, so a method with nothing to wait for gives no promise.
  await_driver: (method, numbers, count) =>
    Asyncify.handleSleep((wakeUp) => {
      const result = invokeDriver(method, numbers, count);
      if (result instanceof Promise) result.then(wakeUp);
      else wakeUp(result);
    }),
  await_driver__deps: ["$invokeDriver", "$Asyncify"],
  await_driver__async: true,

  read_driver_text: (property) => stringToNewUTF8(Module["driver"][UTF8ToString(property)]),
  read_driver_text__deps: ["$stringToNewUTF8", "$UTF8ToString"],
});
