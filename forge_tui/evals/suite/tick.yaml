# A job scheduler. `files` is the sound project; see docs/eval.md for the form of a task.
files:
  README.md: |
    # tick

    A small job scheduler: cron schedules, priorities, dependencies and retries. Nothing in it sleeps or reads the
    clock. Call `Scheduler.step(now)` as often as you like.

        [backup]
        schedule = 0 3 * * *
        after = export
        retries = 2
        backoff = 30s

    Run the tests with `python3 -m unittest discover`.
  .gitignore: |
    __pycache__/
  tick/__init__.py: ""
  tick/cron.py: |
    from datetime import timedelta

    FIELDS = (("minute", 0, 59), ("hour", 0, 23), ("day", 1, 31), ("month", 1, 12), ("weekday", 0, 7))


    def parse_field(text, name, low, high):
        values = set()
        for part in text.split(","):
            span, slash, step = part.partition("/")
            try:
                if span == "*":
                    first, last = low, high
                elif "-" in span:
                    first, last = map(int, span.split("-"))
                else:
                    first, last = int(span), high if slash else int(span)
                stride = int(step) if slash else 1
            except ValueError:
                raise ValueError(f"bad {name}: {part}") from None
            if not low <= first <= last <= high or stride < 1:
                raise ValueError(f"bad {name}: {part}")
            values.update(range(first, last + 1, stride))
        return values


    class Cron:
        """The five fields of crontab(5), with the meaning that they have there."""

        def __init__(self, text):
            parts = text.split()
            if len(parts) != len(FIELDS):
                raise ValueError(f"expected five fields: {text}")
            fields = [parse_field(part, *field) for part, field in zip(parts, FIELDS)]
            self.minutes, self.hours, self.days, self.months = fields[:4]
            self.weekdays = {day % 7 for day in fields[4]}
            self.either_day = not parts[2].startswith("*") and not parts[4].startswith("*")

        def runs_on(self, day):
            by_date, by_weekday = day.day in self.days, day.isoweekday() % 7 in self.weekdays
            if day.month not in self.months:
                return False
            return by_date or by_weekday if self.either_day else by_date and by_weekday

        def next_after(self, moment):
            moment = moment.replace(second=0, microsecond=0) + timedelta(minutes=1)
            give_up = moment + timedelta(days=366 * 8)
            while moment < give_up:
                if not self.runs_on(moment):
                    moment = moment.replace(hour=0, minute=0) + timedelta(days=1)
                elif moment.hour in self.hours and moment.minute in self.minutes:
                    return moment
                else:
                    moment += timedelta(minutes=1)
            raise ValueError("this schedule never runs")
  tick/durations.py: |
    import re
    from datetime import timedelta

    UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


    def parse_duration(text):
        """Such as `90s` or `1h 30m`. A bare number is seconds."""
        text = text.strip().lower()
        if text.isdigit():
            return timedelta(seconds=int(text))
        if not re.fullmatch(r"(\d+[dhms]\s*)+", text):
            raise ValueError(f"bad duration: {text}")
        return timedelta(seconds=sum(int(count) * UNITS[unit] for count, unit in re.findall(r"(\d+)([dhms])", text)))


    def format_duration(duration):
        left, parts = int(duration.total_seconds()), []
        for unit, size in UNITS.items():
            count, left = divmod(left, size)
            if count:
                parts.append(f"{count}{unit}")
        return " ".join(parts) or "0s"
  tick/jobs.py: |
    from dataclasses import dataclass
    from datetime import timedelta

    from tick.cron import Cron

    LONGEST_WAIT = timedelta(minutes=10)


    @dataclass(frozen=True)
    class Job:
        name: str
        schedule: Cron = None
        after: tuple = ()
        priority: int = 0
        retries: int = 0
        backoff: timedelta = timedelta(seconds=10)

        def wait_before(self, attempt):
            return min(self.backoff * 2 ** (attempt - 2), LONGEST_WAIT)
  tick/config.py: |
    from configparser import ConfigParser

    from tick.cron import Cron
    from tick.durations import parse_duration
    from tick.graph import in_order
    from tick.jobs import Job

    READERS = {
        "schedule": Cron,
        "after": lambda text: tuple(text.replace(",", " ").split()),
        "priority": int,
        "retries": int,
        "backoff": parse_duration,
    }


    def load_jobs(text):
        parser = ConfigParser(interpolation=None)
        parser.read_string(text)
        jobs = []
        for name in parser.sections():
            unknown = set(parser[name]) - set(READERS)
            if unknown:
                raise ValueError(f"{name}: unknown setting {min(unknown)}")
            jobs.append(Job(name, **{key: READERS[key](value) for key, value in parser[name].items()}))
        return in_order(jobs)
  tick/graph.py: |
    class CycleError(ValueError):
        pass


    def in_order(jobs):
        """Each job comes after those that it depends on, and otherwise where it was."""
        by_name = {job.name: job for job in jobs}
        ordered, path = {}, []

        def visit(name):
            if name in path:
                raise CycleError(" -> ".join([*path[path.index(name) :], name]))
            if name not in by_name:
                raise ValueError(f"{path[-1]} depends on {name}, which does not exist")
            if name not in ordered:
                path.append(name)
                for needed in by_name[name].after:
                    visit(needed)
                path.pop()
                ordered[name] = by_name[name]

        for job in jobs:
            visit(job.name)
        return list(ordered.values())
  tick/backlog.py: |
    import heapq
    from itertools import count


    class Backlog:
        """Of the runs that are due, the highest priority goes first, then the longest due, then the first added."""

        def __init__(self):
            self._waiting = []
            self._ready = []
            self._arrivals = count()

        def __contains__(self, name):
            return any(entry[-2].name == name for entry in self._waiting + self._ready)

        def add(self, job, due, attempt=1):
            heapq.heappush(self._waiting, (due, next(self._arrivals), job, attempt))

        def take(self, now):
            """(job, attempt), or None if nothing is due."""
            while self._waiting and self._waiting[0][0] <= now:
                entry = heapq.heappop(self._waiting)
                heapq.heappush(self._ready, (-entry[-2].priority, *entry))
            return heapq.heappop(self._ready)[-2:] if self._ready else None
  tick/scheduler.py: |
    from tick.backlog import Backlog


    class Scheduler:
        """`execute(job)` does the work, and raises if it fails."""

        def __init__(self, jobs, execute, now):
            self.jobs = {job.name: job for job in jobs}
            self.execute = execute
            self.backlog = Backlog()
            self.history = []
            self.next_run = {job.name: job.schedule.next_after(now) for job in jobs if job.schedule}
            self.finished = {job.name: set() for job in jobs}

        def trigger(self, name, now):
            """A job that is already waiting is not added again."""
            if name not in self.backlog:
                self.backlog.add(self.jobs[name], now)

        def step(self, now):
            for name, due in self.next_run.items():
                if due <= now:
                    self.trigger(name, due)
                    self.next_run[name] = self.jobs[name].schedule.next_after(now)
            for job, attempt in iter(lambda: self.backlog.take(now), None):
                self._run(job, attempt, now)

        def _run(self, job, attempt, now):
            try:
                self.execute(job)
            except Exception as error:
                self.history.append((job.name, now, attempt, str(error)))
                if attempt <= job.retries:
                    self.backlog.add(job, now + job.wait_before(attempt + 1), attempt + 1)
            else:
                self.history.append((job.name, now, attempt, None))
                self._release_dependants(job, now)

        def _release_dependants(self, job, now):
            for other in self.jobs.values():
                if job.name in other.after:
                    self.finished[other.name].add(job.name)
                    if self.finished[other.name] >= set(other.after):
                        self.finished[other.name].clear()
                        self.trigger(other.name, now)
  tick/status.py: |
    from tick.durations import format_duration


    def failure_rate(history, name):
        runs = [entry for entry in history if entry[0] == name]
        return sum(entry[3] is not None for entry in runs) / len(runs) if runs else 0.0


    def status_lines(scheduler, now):
        latest = {entry[0]: entry for entry in scheduler.history}
        lines = []
        for name in scheduler.jobs:
            entry = latest.get(name)
            if entry is None:
                lines.append(f"{name}: never run")
            elif entry[3] is None:
                lines.append(f"{name}: ok {format_duration(now - entry[1])} ago")
            else:
                lines.append(f"{name}: attempt {entry[2]} failed: {entry[3]}")
        return lines
  tick/store.py: |
    import json
    from datetime import datetime


    def dump_history(history):
        return "".join(json.dumps([entry[0], entry[1].isoformat(), entry[2], entry[3]]) + "\n" for entry in history)


    def load_history(text):
        rows = [json.loads(line) for line in text.splitlines() if line.strip()]
        return [(row[0], datetime.fromisoformat(row[1]), row[2], row[3]) for row in rows]
  tests/__init__.py: ""
  tests/test_cron.py: |
    import unittest
    from datetime import datetime

    from tick.cron import Cron

    MONDAY = datetime(2024, 4, 1, 9, 0)


    class CronTest(unittest.TestCase):
        def test_steps(self):
            self.assertEqual(Cron("*/15 * * * *").next_after(MONDAY), datetime(2024, 4, 1, 9, 15))

        def test_weekdays(self):
            self.assertEqual(Cron("0 8 * * 3").next_after(MONDAY), datetime(2024, 4, 3, 8, 0))

        def test_bad_fields(self):
            for text in ("60 * * * *", "* * * *", "a * * * *"):
                with self.assertRaises(ValueError):
                    Cron(text)
  tests/test_scheduler.py: |
    import unittest
    from datetime import datetime, timedelta

    from tick.config import load_jobs
    from tick.scheduler import Scheduler
    from tick.status import status_lines

    START = datetime(2024, 4, 1)


    def run(config, minutes, failing=()):
        ran = []

        def execute(job):
            ran.append(job.name)
            if job.name in failing:
                raise RuntimeError("boom")

        scheduler = Scheduler(load_jobs(config), execute, START)
        for minute in range(minutes + 1):
            scheduler.step(START + timedelta(minutes=minute))
        return ran, scheduler


    class SchedulerTest(unittest.TestCase):
        def test_a_dependant_follows(self):
            ran, _ = run("[mail]\nafter = export\n[export]\nschedule = 1 * * * *", 2)
            self.assertEqual(ran, ["export", "mail"])

        def test_retries_run_out(self):
            ran, scheduler = run("[a]\nschedule = 1 * * * *\nretries = 2", 9, failing=["a"])
            self.assertEqual(ran, ["a"] * 3)
            self.assertEqual(status_lines(scheduler, START), ["a: attempt 3 failed: boom"])

tasks:
  - name: tick-same-minute
    kind: bug
    request: |
      scheduler crashed overnight right after I added a second 3am job

      TypeError: '<' not supported between instances of 'Job' and 'Job'
    fault:
      - {path: tick/backlog.py, old: "(due, next(self._arrivals), job, attempt)", new: "(due, job, attempt)"}
      - {path: tick/backlog.py, old: "        self._arrivals = count()\n"}
      - {path: tick/backlog.py, old: "from itertools import count\n"}
    hidden: |
      import unittest
      from datetime import datetime
      from tick.config import load_jobs
      from tick.scheduler import Scheduler

      def order(config):
          ran = []
          Scheduler(load_jobs(config), lambda job: ran.append(job.name), datetime(2024, 1, 1)).step(datetime(2024, 1, 1, 3))
          return "".join(ran)

      class Hidden(unittest.TestCase):
          def test_ties_go_to_the_first_added(self):
              self.assertEqual(order("[DEFAULT]\nschedule = 0 3 * * *\n[z]\n[a]\n[m]\n[b]"), "zamb")
          def test_priority_still_wins(self):
              self.assertEqual(order("[DEFAULT]\nschedule = 0 3 * * *\n[z]\n[a]\n[m]\npriority = 1"), "mza")
          def test_longest_due_first(self):
              self.assertEqual(order("[a]\nschedule = 0 3 * * *\n[b]\nschedule = 0 2 * * *"), "ba")

  - name: tick-false-cycle
    kind: bug
    request: >-
      Loading my config fails with a CycleError but there is no cycle. report runs after sales and stock, and both of
      those run after export. Real cycles should still be reported, with only the jobs that are in the loop.
    fault:
      - {path: tick/graph.py, old: "            path.pop()\n"}
      - {path: tick/graph.py, old: "        visit(job.name)\n", new: "        path.clear()\n        visit(job.name)\n"}
    hidden: |
      import unittest
      from tick.config import load_jobs
      from tick.graph import CycleError

      class Hidden(unittest.TestCase):
          def test_diamond(self):
              jobs = load_jobs("[report]\nafter = sales, stock\n[sales]\nafter = export\n[stock]\nafter = export\n[export]")
              self.assertEqual([job.name for job in jobs], ["export", "sales", "stock", "report"])
          def test_only_the_loop_is_named(self):
              with self.assertRaises(CycleError) as caught:
                  load_jobs("[top]\nafter = a\n[a]\nafter = leaf b\n[b]\nafter = a\n[leaf]")
              self.assertEqual(str(caught.exception), "a -> b -> a")
          def test_a_missing_job_is_blamed_on_the_right_one(self):
              with self.assertRaisesRegex(ValueError, "^a depends on gone"):
                  load_jobs("[a]\nafter = leaf gone\n[leaf]")

  - name: tick-like-crontab
    kind: bug
    request: >-
      I moved our crontab over to tick and two jobs hardly ever run now. One is `0 6 1,15 * 1` and the other is
      `30 2 * * 7`. They were fine under cron. Make them behave the way they did there.
    fault:
      - {path: tick/cron.py, old: "{day % 7 for day in fields[4]}", new: "fields[4]"}
      - {path: tick/cron.py, old: "        self.either_day = not parts[2].startswith(\"*\") and not parts[4].startswith(\"*\")\n"}
      - {path: tick/cron.py, old: "by_date or by_weekday if self.either_day else ", new: ""}
    hidden: |
      import unittest
      from datetime import datetime
      from tick.cron import Cron

      def days(text, count):
          moment, found = datetime(2024, 4, 30, 12), []
          for _ in range(count):
              moment = Cron(text).next_after(moment)
              found.append((moment.month, moment.day))
          return found

      class Hidden(unittest.TestCase):
          def test_date_or_weekday(self):
              self.assertEqual(days("0 6 1,15 * 1", 4), [(5, 1), (5, 6), (5, 13), (5, 15)])
          def test_the_month_still_binds(self):
              self.assertEqual(days("0 6 1 6 1", 2), [(6, 1), (6, 3)])
          def test_a_star_leaves_it_to_the_other_field(self):
              self.assertEqual(days("0 6 15 * *", 2), [(5, 15), (6, 15)])
          def test_a_full_range_is_not_a_star(self):
              self.assertEqual(days("0 6 1-31 * 1", 2), [(5, 1), (5, 2)])
          def test_seven_is_sunday(self):
              self.assertEqual(days("30 2 * * 7", 1), [(5, 5)])
              self.assertEqual(days("30 2 * * 5-7", 4), [(5, 3), (5, 4), (5, 5), (5, 10)])

  - name: tick-early-report
    kind: bug
    request: >-
      Since its second day in production our report job goes out twice every night, and the first copy has yesterday's
      stock numbers in it. It has `after = sales, stock`. The first night after a restart is always fine.
    fault:
      - {path: tick/scheduler.py, old: "                    self.finished[other.name].clear()\n"}
    hidden: |
      import unittest
      from datetime import datetime, timedelta
      from tick.config import load_jobs
      from tick.scheduler import Scheduler

      CONFIG = "[sales]\nschedule = 0 1 * * *\n[stock]\nschedule = 0 2 * * *\n[report]\nafter = sales, stock\n"

      def run(config, fails_on=None):
          ran, start = [], datetime(2024, 1, 1)
          def execute(job):
              if (job.name, now.day) == fails_on:
                  raise RuntimeError
              ran.append((job.name, now.day, now.hour))
          scheduler = Scheduler(load_jobs(config), execute, start)
          for hour in range(72):
              now = start + timedelta(hours=hour)
              scheduler.step(now)
          return lambda name: [entry[1:] for entry in ran if entry[0] == name]

      class Hidden(unittest.TestCase):
          def test_once_a_night(self):
              self.assertEqual(run(CONFIG)("report"), [(1, 2), (2, 2), (3, 2)])
          def test_dependants_do_not_use_up_each_others_turn(self):
              times = run(CONFIG + "[mail]\nafter = sales\n")
              self.assertEqual((len(times("mail")), len(times("report"))), (3, 3))
          def test_not_on_a_night_when_stock_fails(self):
              self.assertEqual(run(CONFIG, ("stock", 2))("report"), [(1, 2), (3, 2)])

  - name: tick-cron-names
    kind: feature
    request: >-
      Let schedules use names like cron does: jan-dec in the month field and sun-sat in the weekday field, in any case,
      also in lists and ranges (`mon-fri`, `fri-sun`, `jan-dec/3`). And the shortcuts @hourly, @daily, @weekly, @monthly
      and @yearly. Anything else should still be a ValueError.
    solution:
      - path: tick/cron.py
        old: "from datetime import timedelta\n"
        new: |
          import re
          from datetime import timedelta

          NAMES = {
              "month": "jan feb mar apr may jun jul aug sep oct nov dec".split(),
              "weekday": "sun mon tue wed thu fri sat".split(),
          }
          SHORTCUTS = {
              "@hourly": "0 * * * *",
              "@daily": "0 0 * * *",
              "@weekly": "0 0 * * 0",
              "@monthly": "0 0 1 * *",
              "@yearly": "0 0 1 1 *",
          }
      - path: tick/cron.py
        old: |2
                  span, slash, step = part.partition("/")
        new: |2
                  span, slash, step = part.lower().partition("/")
                  if name == "weekday" and not span.startswith(("sun", "0")):
                      span = re.sub(r"-sun$", "-7", span)
                  numbers = {word: str(number) for number, word in enumerate(NAMES.get(name, ()), low)}
                  span = "-".join(numbers.get(word, word) for word in span.split("-"))
      - {path: tick/cron.py, old: "parts = text.split()", new: "parts = SHORTCUTS.get(text.strip(), text).split()"}
    hidden: |
      import unittest
      from datetime import datetime
      from tick.cron import Cron

      def runs(text):
          cron, moments = Cron(text), [datetime(2024, 4, 30, 12, 30)]
          for _ in range(8):
              moments.append(cron.next_after(moments[-1]))
          return moments

      class Hidden(unittest.TestCase):
          def test_names(self):
              self.assertEqual(runs("0 0 * MAY,jul Mon-Fri"), runs("0 0 * 5,7 1-5"))
              self.assertEqual(runs("0 0 1 jan-dec/3 *"), runs("0 0 1 1,4,7,10 *"))
          def test_sunday_at_either_end(self):
              self.assertEqual(runs("0 0 * * fri-sun"), runs("0 0 * * 5,6,0"))
              self.assertEqual(runs("0 0 * * sun-tue"), runs("0 0 * * 0-2"))
          def test_shortcuts(self):
              meanings = {"hourly": "0 * * * *", "daily": "0 0 * * *", "weekly": "0 0 * * 0", "monthly": "0 0 1 * *", "yearly": "0 0 1 1 *"}
              for name, meaning in meanings.items():
                  self.assertEqual(runs(f"@{name}"), runs(meaning))
          def test_refusals(self):
              for text in ("@often", "mon * * * *", "0 0 * mon *", "0 0 * * jan", "0 0 * * */tue", "0 0 * jan1 *", "0 0 * * fri-tue"):
                  with self.assertRaises(ValueError, msg=text):
                      Cron(text)

  - name: tick-pause
    kind: feature
    request: |
      I need to take a job out of service during maintenance: `scheduler.pause(name)` and `scheduler.resume(name, now)`.

      While it's paused it must not run for any reason (schedule, trigger, a dependency finishing, a pending retry), and
      other jobs carry on as usual. On resume, if it would have run at least once in the meantime, it runs once on the
      next step, as a fresh first attempt. If it wouldn't have, nothing extra happens. The status line should just say
      "<name>: paused". Unknown names are a KeyError.
    solution:
      - {path: tick/scheduler.py, old: "        self.history = []\n", new: "        self.history = []\n        self.paused = set()\n        self.missed = set()\n"}
      - path: tick/scheduler.py
        old: |2
              def _run(self, job, attempt, now):
        new: |2
              def pause(self, name):
                  self.paused.add(self.jobs[name].name)

              def resume(self, name, now):
                  self.paused.discard(self.jobs[name].name)
                  if name in self.missed:
                      self.missed.remove(name)
                      self.trigger(name, now)

              def _run(self, job, attempt, now):
                  if job.name in self.paused:
                      self.missed.add(job.name)
                      return
      - path: tick/status.py
        old: "        if entry is None:\n"
        new: "        if name in scheduler.paused:\n            lines.append(f\"{name}: paused\")\n        elif entry is None:\n"
    hidden: |
      import unittest
      from datetime import datetime, timedelta
      from tick.config import load_jobs
      from tick.scheduler import Scheduler
      from tick.status import status_lines

      def at(minute):
          return datetime(2024, 1, 1) + timedelta(minutes=minute)

      class Hidden(unittest.TestCase):
          def start(self, config, failures=0):
              errors = [RuntimeError("boom")] * failures
              def execute(job):
                  if errors:
                      raise errors.pop()
              self.scheduler = Scheduler(load_jobs(config), execute, at(0))
              return self.scheduler
          def steps(self, first, last):
              seen = len(self.scheduler.history)
              for minute in range(first, last + 1):
                  self.scheduler.step(at(minute))
              return [(entry[0], entry[1].minute, entry[2]) for entry in self.scheduler.history[seen:]]
          def test_missed_runs_become_one(self):
              self.start("[a]\nschedule = */5 * * * *\n[b]\nschedule = 7 * * * *").pause("a")
              self.assertEqual(self.steps(1, 16), [("b", 7, 1)])
              self.assertEqual(status_lines(self.scheduler, at(16))[0], "a: paused")
              self.scheduler.resume("a", at(17))
              self.assertEqual(self.steps(17, 20), [("a", 17, 1), ("a", 20, 1)])
          def test_nothing_missed(self):
              self.start("[a]\nschedule = 30 * * * *").pause("a")
              self.steps(1, 5)
              self.scheduler.resume("a", at(6))
              self.assertEqual(self.steps(6, 29), [])
          def test_a_retry_that_fell_due_starts_afresh(self):
              self.start("[a]\nschedule = 1 * * * *\nretries = 3\nbackoff = 2m", 1)
              self.steps(1, 1)
              self.scheduler.pause("a")
              self.assertEqual(self.steps(2, 5), [])
              self.scheduler.resume("a", at(6))
              self.assertEqual(self.steps(6, 20), [("a", 6, 1)])
          def test_a_dependant_waits_and_pausing_twice_forgets_nothing(self):
              self.start("[a]\nschedule = 1 * * * *\n[b]\nafter = a").pause("b")
              self.assertEqual(self.steps(1, 3), [("a", 1, 1)])
              self.scheduler.pause("b")
              self.scheduler.resume("b", at(4))
              self.assertEqual(self.steps(4, 6), [("b", 4, 1)])
          def test_unknown_names(self):
              scheduler = self.start("[a]")
              self.assertRaises(KeyError, scheduler.pause, "x")
              self.assertRaises(KeyError, scheduler.resume, "x", at(1))

  - name: tick-run-records
    kind: refactor
    request: >-
      History entries are bare tuples and I can never remember what entry[3] is. Make them a NamedTuple
      `Run(job, at, attempt, error)` in a new tick/history.py, and use the field names everywhere they're read. Saved
      history files must stay in the same format.
    solution:
      - path: tick/history.py
        new: |
          from datetime import datetime
          from typing import NamedTuple, Optional


          class Run(NamedTuple):
              job: str
              at: datetime
              attempt: int
              error: Optional[str]
      - {path: tick/scheduler.py, old: "import Backlog\n", new: "import Backlog\nfrom tick.history import Run\n"}
      - {path: tick/scheduler.py, old: "((job.name, now, attempt, str", new: "(Run(job.name, now, attempt, str"}
      - {path: tick/scheduler.py, old: "((job.name, now, attempt, None", new: "(Run(job.name, now, attempt, None"}
      - {path: tick/status.py, old: "entry[0] == name", new: "entry.job == name"}
      - {path: tick/status.py, old: "entry[3] is not", new: "entry.error is not"}
      - {path: tick/status.py, old: "{entry[0]:", new: "{entry.job:"}
      - {path: tick/status.py, old: "entry[3] is None", new: "entry.error is None"}
      - {path: tick/status.py, old: "entry[1]", new: "entry.at"}
      - {path: tick/status.py, old: "{entry[2]} failed: {entry[3]}", new: "{entry.attempt} failed: {entry.error}"}
      - {path: tick/store.py, old: "import datetime\n", new: "import datetime\n\nfrom tick.history import Run\n"}
      - {path: tick/store.py, old: "entry[0], entry[1].isoformat(), entry[2], entry[3]", new: "entry.job, entry.at.isoformat(), entry.attempt, entry.error"}
      - {path: tick/store.py, old: "[(row[0]", new: "[Run(row[0]"}
    hidden: |
      import unittest
      from datetime import datetime
      from types import SimpleNamespace
      from tick import status, store
      from tick.jobs import Job
      from tick.scheduler import Scheduler

      NOW = datetime(2024, 1, 1)
      SAVED = '["a", "2024-01-01T00:00:00", 1, ""]\n["b", "2024-01-01T00:00:00", 1, null]\n'

      def ran():
          def execute(job):
              if job.name == "a":
                  raise RuntimeError
          scheduler = Scheduler([Job("a"), Job("b")], execute, NOW)
          scheduler.trigger("a", NOW), scheduler.trigger("b", NOW), scheduler.step(NOW)
          return scheduler

      class Hidden(unittest.TestCase):
          def test_the_format_is_as_before(self):
              self.assertEqual(store.dump_history(ran().history), SAVED)
          def test_an_error_without_words_is_still_a_failure(self):
              self.assertEqual(status.status_lines(ran(), NOW), ["a: attempt 1 failed: ", "b: ok 0s ago"])
              self.assertEqual(status.failure_rate(ran().history, "a"), 1)
          def test_made_and_loaded_entries_are_runs(self):
              from tick.history import Run
              self.assertEqual(Run._fields, ("job", "at", "attempt", "error"))
              self.assertEqual({type(entry) for entry in ran().history + store.load_history(SAVED)}, {Run})
          def test_readers_go_by_name(self):
              scheduler = ran()
              scheduler.history = [SimpleNamespace(**entry._asdict()) for entry in scheduler.history]
              self.assertEqual(len(status.status_lines(scheduler, NOW)), 2)
              self.assertEqual(status.failure_rate(scheduler.history, "b"), 0)
              self.assertEqual(store.dump_history(scheduler.history), SAVED)

  - name: tick-test-durations
    kind: tests
    request: add unit tests for tick/durations.py
    mutants:
      - {path: tick/durations.py, old: '"d": 86400', new: '"d": 84600'}
      - {path: tick/durations.py, old: "re.fullmatch", new: "re.match"}
      - {path: tick/durations.py, old: "timedelta(seconds=int(text))", new: "timedelta(minutes=int(text))"}
      - {path: tick/durations.py, old: "int(duration.total_seconds())", new: "duration.seconds"}
      - {path: tick/durations.py, old: '" ".join(parts) or "0s"', new: '" ".join(parts)'}
    solution:
      - path: tests/test_durations.py
        new: |
          import unittest
          from datetime import timedelta

          from tick.durations import format_duration, parse_duration


          class DurationTest(unittest.TestCase):
              def test_parsing(self):
                  self.assertEqual(parse_duration("1d 2h"), timedelta(hours=26))
                  self.assertEqual(parse_duration("90"), timedelta(seconds=90))
                  self.assertRaises(ValueError, parse_duration, "5m later")

              def test_formatting(self):
                  self.assertEqual(format_duration(timedelta(hours=26)), "1d 2h")
                  self.assertEqual(format_duration(timedelta()), "0s")

  - name: tick-test-backlog
    kind: tests
    request: >-
      The Backlog class is only ever tested through the scheduler. Write direct tests for it, good enough that I could
      rewrite its insides and trust them to tell me if the ordering or anything else changed.
    mutants:
      - {path: tick/backlog.py, old: "(-entry[-2].priority,", new: "(entry[-2].priority,"}
      - {path: tick/backlog.py, old: "next(self._arrivals)", new: "-next(self._arrivals)"}
      - {path: tick/backlog.py, old: "priority, *entry)", new: "priority, *entry[1:])"}
      - {path: tick/backlog.py, old: "in self._waiting + self._ready)", new: "in self._waiting)"}
      - {path: tick/backlog.py, old: "while self._waiting and", new: "while not self._ready and self._waiting and"}
    solution:
      - path: tests/test_backlog.py
        new: |
          import unittest

          from tick.backlog import Backlog
          from tick.jobs import Job


          class BacklogTest(unittest.TestCase):
              def test_order(self):
                  backlog = Backlog()
                  for name, due, priority in [("c", 2, 0), ("d", 2, 0), ("b", 1, 0), ("a", 3, 1)]:
                      backlog.add(Job(name, priority=priority), due)
                  self.assertEqual(backlog.take(3)[0].name, "a")
                  self.assertIn("b", backlog)
                  self.assertEqual([backlog.take(3)[0].name for _ in range(3)], ["b", "c", "d"])

  - name: tick-retry-times
    kind: ask
    request: >-
      A job has `schedule = */15 * * * *`, `retries = 4` and `backoff = 3m`, and it fails every time. The scheduler starts
      at 08:59 and is stepped every minute. Give me the times (HH:MM) of its first six executions.
    sources: [tick/scheduler.py, tick/jobs.py]
    facts: ['9:03', '9:09', '9:19', '9:29', '9:29[\s\S]*9:30']
    answer: 09:00, 09:03, 09:09, 09:19 and 09:29, and then a fresh first attempt at 09:30.
