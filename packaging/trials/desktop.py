import os
import re
import subprocess
import time
from dataclasses import dataclass

PATIENCE = 600
# From R: coef(lm(mpg ~ wt, mtcars))
MPG_ON_WEIGHT = re.compile(r"\(Intercept\) +37\.2851 .*\nwt +-5\.3445 ")


def output_of(*command, status=0, input="", **options):
    done = subprocess.run(
        list(map(str, command)),
        input=input,
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE,
        **options,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def assert_passed(report, where):
    assert re.search(r"Self-test: \d\d passed, 0 failed", report), report
    assert f"drawing a plot ({where})" in report


@dataclass
class Desktop:
    display: str

    @property
    def environment(self):
        return {**os.environ, "DISPLAY": self.display}

    def do(self, *words):
        return output_of("xdotool", *words, env=self.environment)

    def window(self, title):
        """Waits for it. xdotool's own waiting dies if another window closes while it looks."""
        search = ["xdotool", "search", "--onlyvisible", "--name", title]
        for _ in range(PATIENCE // 5):
            if found := subprocess.run(search, env=self.environment, capture_output=True, text=True).stdout:
                return found.split()[0]
            time.sleep(1)
        raise TimeoutError(f"No window is called {title}")

    def press(self, title, *keys):
        self.do("windowactivate", "--sync", self.window(title))
        time.sleep(1)
        self.do("key", *keys)
