"""A process that runs one generated kernel after another, since starting it costs as much as compiling one."""

import subprocess
import tempfile
import threading


class Runner:
    def __init__(self, command, timeout):
        self.command, self.timeout = command, timeout
        self.process = self.errors = None
        self.remarks = ""  # on how the last kernel was compiled

    def run(self, source):
        """The words of the result, or else a message. After a failure the next kernel gets a new process."""
        if not self.process:
            self.errors = tempfile.TemporaryFile()
            self.process = subprocess.Popen(self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                            stderr=self.errors)
        watchdog = threading.Timer(self.timeout, self.process.kill)
        watchdog.start()
        try:
            self.process.stdin.write(source.encode() + b"\0")
            self.process.stdin.flush()
            line = self.process.stdout.readline()
        except BrokenPipeError:
            line = b""
        if line.endswith(b"\n"):
            watchdog.cancel()
            words, _, self.remarks = line.decode().partition("\t")
            return words.split()
        self.process.communicate()
        watchdog.cancel()
        status, self.process = self.process.returncode, None
        with self.errors:
            self.errors.seek(0)
            reason = self.errors.read(300).decode(errors="replace").strip()
        return f"status {status}: {reason or f'it crashed, or gave no answer in {self.timeout} s'}"
