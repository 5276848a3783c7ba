"""Reading the keys of a terminal that doesn't speak UTF-8. Textual's own driver fails on the first accented letter."""

import codecs
import copy
import os
import select
import sys
import threading
from contextlib import suppress

from textual.drivers.linux_driver import LinuxDriver


class RecodingDriver(LinuxDriver):
    def run_input_thread(self) -> None:
        """Run Textual's loop on a pipe, which is fed the terminal's bytes as UTF-8."""
        reading, writing = os.pipe()
        reader = copy.copy(self)
        reader.fileno = reading
        reader.process_message = self.process_message  # type: ignore[method-assign]
        feeder = threading.Thread(target=self._recode_into, args=(writing,), daemon=True)
        feeder.start()
        try:
            LinuxDriver.run_input_thread(reader)
            feeder.join()
        finally:
            os.close(reading)
            os.close(writing)

    def _recode_into(self, pipe: int) -> None:
        decoder = codecs.getincrementaldecoder(sys.stdin.encoding)("replace")
        with suppress(OSError):  # The terminal has gone.
            while not self.exit_event.is_set():
                ready, _, _ = select.select([self.fileno], [], [], 0.1)
                if ready:
                    os.write(pipe, decoder.decode(os.read(self.fileno, 1024)).encode())
