# An invoicing library. `files` is the sound project; see docs/eval.md for the form of a task.
files:
  README.md: |
    # tally

    Invoices, subscriptions and payments. Amounts are whole minor units (cents), and halves round away from zero.

        python3 -m tally.cli orders.csv --region DE
        python3 -m unittest discover
  .gitignore: |
    __pycache__/
  tally/__init__.py: ""
  tally/money.py: |
    from dataclasses import dataclass
    from decimal import ROUND_HALF_UP, Decimal

    DIGITS = {"EUR": 2, "USD": 2, "GBP": 2, "JPY": 0, "KWD": 3}


    def nearest(value):
        return int(Decimal(value).quantize(Decimal(1), ROUND_HALF_UP))


    @dataclass(frozen=True)
    class Money:
        minor: int
        currency: str = "EUR"

        @classmethod
        def parse(cls, text, currency="EUR"):
            return cls(nearest(Decimal(text.replace(",", "")) * 10 ** DIGITS[currency]), currency)

        def __add__(self, other):
            if other.currency != self.currency:
                raise ValueError(f"cannot mix {self.currency} and {other.currency}")
            return Money(self.minor + other.minor, self.currency)

        def __neg__(self):
            return Money(-self.minor, self.currency)

        def __sub__(self, other):
            return self + -other

        def times(self, factor):
            return Money(nearest(self.minor * Decimal(factor)), self.currency)

        def allocate(self, weights):
            """Shares in proportion to the weights. Spare units go to the largest remainders, earliest first."""
            if self.minor < 0:
                return [-share for share in (-self).allocate(weights)]
            whole = sum(weights)
            if not whole:
                return [Money(0, self.currency) for _ in weights]
            shares = [self.minor * weight // whole for weight in weights]
            neediest = sorted(range(len(weights)), key=lambda at: -(self.minor * weights[at] % whole))
            for at in neediest[: self.minor - sum(shares)]:
                shares[at] += 1
            return [Money(share, self.currency) for share in shares]

        def __str__(self):
            digits = DIGITS[self.currency]
            return f"{Decimal(self.minor).scaleb(-digits):,.{digits}f} {self.currency}"


    def total(amounts, currency):
        return sum(amounts, Money(0, currency))
  tally/tax.py: |
    from decimal import Decimal

    RATES = {
        "DE": {"standard": "0.19", "reduced": "0.07"},
        "FR": {"standard": "0.20", "reduced": "0.055"},
        "DK": {"standard": "0.25"},
    }
    HOME = "DE"


    def rate_for(customer, category):
        if category == "exempt" or customer.region not in RATES:
            return Decimal(0)
        if customer.vat_id and customer.region != HOME:
            return Decimal(0)
        rates = RATES[customer.region]
        return Decimal(rates.get(category, rates["standard"]))
  tally/discounts.py: |
    from dataclasses import dataclass
    from decimal import Decimal

    from tally.money import Money


    @dataclass(frozen=True)
    class Coupon:
        kind: str
        value: int
        minimum: int = 0


    def discount(coupon, lines, subtotal):
        """Never more than the subtotal."""
        if coupon is None or subtotal.minor <= 0 or subtotal.minor < coupon.minimum:
            return Money(0, subtotal.currency)
        if coupon.kind == "percent":
            amount = subtotal.times(Decimal(coupon.value) / 100).minor
        elif coupon.kind == "fixed":
            amount = coupon.value
        elif coupon.kind == "nth_free":
            amount = sum(line.price.minor * (line.quantity // coupon.value) for line in lines)
        else:
            raise ValueError(f"unknown coupon kind: {coupon.kind}")
        return Money(min(amount, subtotal.minor), subtotal.currency)
  tally/invoice.py: |
    from dataclasses import dataclass, field
    from datetime import date

    from tally import terms
    from tally.discounts import Coupon, discount
    from tally.money import Money, total
    from tally.tax import rate_for


    @dataclass(frozen=True)
    class Customer:
        name: str
        region: str = "DE"
        vat_id: str = ""
        terms: str = "net 30"


    @dataclass(frozen=True)
    class Line:
        description: str
        price: Money
        quantity: int = 1
        category: str = "standard"

        @property
        def amount(self):
            return self.price.times(self.quantity)


    @dataclass
    class Invoice:
        number: str
        customer: Customer
        issued: date
        lines: list = field(default_factory=list)
        coupon: Coupon = None
        currency: str = "EUR"

        @property
        def subtotal(self):
            return total((line.amount for line in self.lines), self.currency)

        @property
        def discount(self):
            return discount(self.coupon, self.lines, self.subtotal)

        @property
        def taxes(self):
            """By rate. The discount is shared out among the lines first, and each rate is rounded once."""
            bases = {}
            shares = self.discount.allocate([line.amount.minor for line in self.lines])
            for line, share in zip(self.lines, shares):
                rate = rate_for(self.customer, line.category)
                bases[rate] = bases.get(rate, Money(0, self.currency)) + line.amount - share
            return {rate: base.times(rate) for rate, base in sorted(bases.items()) if rate}

        @property
        def total(self):
            return self.subtotal - self.discount + total(self.taxes.values(), self.currency)

        @property
        def due(self):
            return terms.due_date(self.issued, self.customer.terms)
  tally/terms.py: |
    import calendar
    import re
    from datetime import timedelta


    def add_months(day, months):
        year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
        return day.replace(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


    def due_date(issued, terms):
        """`receipt`, `net N`, or `eom N`: N days after the month's end. Weekends roll on to Monday."""
        words = terms.strip().lower()
        if words == "receipt":
            return issued
        found = re.fullmatch(r"(net|eom) (\d+)", words)
        if not found:
            raise ValueError(f"unknown terms: {terms}")
        start = issued
        if found[1] == "eom":
            start = issued.replace(day=calendar.monthrange(issued.year, issued.month)[1])
        due = start + timedelta(int(found[2]))
        while due.weekday() > 4:
            due += timedelta(1)
        return due
  tally/subscriptions.py: |
    from dataclasses import dataclass
    from datetime import date
    from decimal import Decimal

    from tally.invoice import Invoice, Line
    from tally.money import Money
    from tally.terms import add_months


    @dataclass
    class Subscription:
        plan: str
        price: Money
        started: date
        months: int = 1

        def periods(self):
            """Each is (first day, first day of the next)."""
            start, count = self.started, 0
            while True:
                count += 1
                end = add_months(self.started, count * self.months)
                yield start, end
                start = end

        def period_on(self, day):
            if day < self.started:
                raise ValueError("not started yet")
            return next((start, end) for start, end in self.periods() if day < end)

        def unused(self, day):
            """What is left of the period's price on the morning of `day`."""
            start, end = self.period_on(day)
            return self.price.times(Decimal((end - day).days) / (end - start).days)

        def invoices(self, customer, until):
            for number, (start, _) in enumerate(self.periods(), 1):
                if start > until:
                    return
                lines = [Line(self.plan, self.price)]
                yield Invoice(f"{self.plan}-{number}", customer, start, lines, currency=self.price.currency)
  tally/ledger.py: |
    from decimal import Decimal

    from tally.money import Money, total

    GRACE_DAYS = 5
    MONTHLY_INTEREST = Decimal("0.015")
    LEAST_FEE = 500


    class Account:
        """One customer's invoices and payments."""

        def __init__(self, currency="EUR"):
            self.currency = currency
            self.invoices = []
            self.payments = []

        def bill(self, invoice):
            self.invoices.append(invoice)

        def pay(self, day, amount):
            self.payments.append((day, amount))

        def open_items(self, day):
            """(invoice, what is still owed) as things stood on `day`. Money goes to what is due soonest."""
            funds = total((amount for paid, amount in self.payments if paid <= day), self.currency).minor
            items = []
            for invoice in sorted((one for one in self.invoices if one.issued <= day), key=lambda one: one.due):
                covered = min(funds, invoice.total.minor)
                funds -= covered
                if covered < invoice.total.minor:
                    items.append((invoice, Money(invoice.total.minor - covered, self.currency)))
            return items

        def late_fees(self, day):
            fees = []
            for invoice, owed in self.open_items(day):
                late = (day - invoice.due).days
                if late > GRACE_DAYS:
                    interest = owed.times(MONTHLY_INTEREST * -(-late // 30))
                    fees.append(Money(max(interest.minor, LEAST_FEE), self.currency))
            return total(fees, self.currency)
  tally/importer.py: |
    import csv

    from tally.invoice import Line
    from tally.money import Money


    def read_lines(path, currency="EUR"):
        """From a CSV file with the columns description, price and, if wanted, quantity and category."""
        with open(path, newline="", encoding="utf-8-sig") as file:
            return [_line(row, currency) for row in csv.DictReader(file) if any(row.values())]


    def _line(row, currency):
        price = Money.parse(row["price"], currency)
        return Line(row["description"], price, int(row.get("quantity") or 1), row.get("category") or "standard")
  tally/render.py: |
    from html import escape


    def as_text(invoice):
        rows = [f"Invoice {invoice.number} for {invoice.customer.name}"]
        for line in invoice.lines:
            rows.append(f"{line.quantity} x {line.description}: {line.amount}")
        rows.append(f"Subtotal: {invoice.subtotal}")
        if invoice.discount.minor:
            rows.append(f"Discount: {-invoice.discount}")
        for rate, amount in invoice.taxes.items():
            rows.append(f"VAT {float(rate * 100):g}%: {amount}")
        rows.append(f"Total: {invoice.total}")
        return "\n".join(rows)


    def as_html(invoice):
        rows = [f"<h1>Invoice {escape(invoice.number)}</h1>"]
        for line in invoice.lines:
            rows.append(f"<p>{line.quantity} x {escape(line.description)}: {line.amount}</p>")
        rows.append(f"<p>Subtotal <b>{invoice.subtotal}</b></p>")
        if invoice.discount.minor:
            rows.append(f"<p>Discount <b>{-invoice.discount}</b></p>")
        for rate, amount in invoice.taxes.items():
            rows.append(f"<p>VAT {float(rate * 100):g}% <b>{amount}</b></p>")
        rows.append(f"<p>Total <b>{invoice.total}</b></p>")
        return "\n".join(rows)
  tally/cli.py: |
    import argparse
    from datetime import date

    from tally.importer import read_lines
    from tally.invoice import Customer, Invoice
    from tally.render import as_html, as_text


    def main(argv=None):
        parser = argparse.ArgumentParser(prog="tally")
        parser.add_argument("file")
        parser.add_argument("--customer", default="Walk-in")
        parser.add_argument("--region", default="DE")
        parser.add_argument("--currency", default="EUR")
        parser.add_argument("--html", action="store_true")
        args = parser.parse_args(argv)
        lines = read_lines(args.file, args.currency)
        invoice = Invoice("draft", Customer(args.customer, args.region), date.today(), lines, currency=args.currency)
        print(as_html(invoice) if args.html else as_text(invoice))


    if __name__ == "__main__":
        main()
  tests/__init__.py: ""
  tests/test_money.py: |
    import unittest

    from tally.money import Money


    class MoneyTest(unittest.TestCase):
        def test_parses_and_prints(self):
            self.assertEqual(str(Money.parse("1,234.50")), "1,234.50 EUR")
            self.assertEqual(str(Money.parse("1200", "JPY")), "1,200 JPY")

        def test_currencies_do_not_mix(self):
            with self.assertRaises(ValueError):
                Money(1) + Money(1, "USD")

        def test_allocates_in_proportion(self):
            self.assertEqual(Money(900).allocate([1, 2]), [Money(300), Money(600)])
  tests/test_invoice.py: |
    import unittest
    from datetime import date

    from tally.discounts import Coupon
    from tally.invoice import Customer, Invoice, Line
    from tally.ledger import Account
    from tally.money import Money
    from tally.render import as_text
    from tally.subscriptions import Subscription


    def invoice(coupon=None):
        return Invoice("1", Customer("Acme"), date(2024, 3, 4), [Line("Desk", Money(10000), 2)], coupon)


    class InvoiceTest(unittest.TestCase):
        def test_adds_tax(self):
            self.assertEqual(invoice().total, Money(23800))

        def test_discount_comes_before_tax(self):
            self.assertEqual(invoice(Coupon("percent", 10)).total, Money(21420))

        def test_text_ends_with_the_total(self):
            self.assertTrue(as_text(invoice()).endswith("Total: 238.00 EUR"))

        def test_a_part_payment_leaves_the_rest_open(self):
            account = Account()
            account.bill(invoice())
            account.pay(date(2024, 3, 5), Money(800))
            self.assertEqual(account.open_items(date(2024, 3, 6))[0][1], Money(23000))

        def test_a_subscription_is_billed_monthly(self):
            billed = Subscription("pro", Money(900), date(2024, 1, 15)).invoices(Customer("Acme"), date(2024, 3, 20))
            self.assertEqual([one.issued.month for one in billed], [1, 2, 3])

tasks:
  - name: tally-excel-import
    kind: bug
    request: |
      A customer saved their order sheet from Excel as "CSV UTF-8" and the import dies:

          File "tally/importer.py", line 15, in _line
          KeyError: 'description'

      The header looks fine to me, and files from Google Sheets work.
    fault:
      - {path: tally/importer.py, old: utf-8-sig, new: utf-8}
    hidden: |
      import pathlib, tempfile, unittest
      from tally.importer import read_lines

      def read(text):
          with tempfile.TemporaryDirectory() as folder:
              path = pathlib.Path(folder, "orders.csv")
              path.write_bytes(text.encode())
              return [(line.description, line.price.minor) for line in read_lines(path)]

      class Hidden(unittest.TestCase):
          def test_byte_order_mark(self):
              self.assertEqual(read("\ufeffdescription,price\r\nCafé,1.50\r\n"), [("Café", 150)])
          def test_mark_before_a_quoted_header(self):
              self.assertEqual(read('\ufeff"price","description"\r\n2,Tea\r\n'), [("Tea", 200)])
          def test_plain_file(self):
              self.assertEqual(read("description,price\nCafé,1\n,\n"), [("Café", 100)])

  - name: tally-billing-day
    kind: bug
    request: >-
      Someone who signed up on 31 January is now being invoiced on the 29th of every month, even in March and May.
      They should stay on the 31st whenever the month has one. Can you sort that out?
    fault:
      - {path: tally/subscriptions.py, old: "add_months(self.started, count * self.months)", new: "add_months(start, self.months)"}
      - {path: tally/subscriptions.py, old: "start, count = self.started, 0", new: "start = self.started"}
      - {path: tally/subscriptions.py, old: "            count += 1\n"}
    hidden: |
      import unittest
      from datetime import date
      from tally.invoice import Customer
      from tally.money import Money
      from tally.subscriptions import Subscription
      from tally.terms import add_months

      def days(started, until, months=1):
          return [one.issued.day for one in Subscription("p", Money(1), started, months).invoices(Customer("A"), until)]

      class Hidden(unittest.TestCase):
          def test_the_31st(self):
              self.assertEqual(days(date(2024, 1, 31), date(2024, 5, 31)), [31, 29, 31, 30, 31])
          def test_the_30th_is_not_the_end_of_the_month(self):
              self.assertEqual(days(date(2024, 1, 30), date(2024, 5, 31)), [30, 29, 30, 30, 30])
          def test_quarterly(self):
              self.assertEqual(days(date(2023, 8, 31), date(2024, 5, 31), 3), [31, 30, 29, 31])
          def test_proration_uses_the_same_periods(self):
              plan = Subscription("p", Money(3100), date(2024, 1, 31))
              self.assertEqual(plan.unused(date(2024, 3, 30)), Money(100))
          def test_add_months_keeps_its_meaning(self):
              self.assertEqual(add_months(date(2023, 2, 28), 1), date(2023, 3, 28))

  - name: tally-cent-off
    kind: bug
    request: |
      Accounting says some invoices with a coupon are off by a cent. Example: a German customer, three lines of 10.00
      each, and a fixed coupon of 0.08. VAT should be 19% of 29.92 = 5.68, but we charge 5.69.
      Please fix the cause, not just this example.
    fault:
      - path: tally/money.py
        old: |2
                  neediest = sorted(range(len(weights)), key=lambda at: -(self.minor * weights[at] % whole))
                  for at in neediest[: self.minor - sum(shares)]:
                      shares[at] += 1
    hidden: |
      import unittest
      from datetime import date
      from tally.discounts import Coupon
      from tally.invoice import Customer, Invoice, Line
      from tally.money import Money

      def split(minor, weights):
          return [share.minor for share in Money(minor).allocate(weights)]

      class Hidden(unittest.TestCase):
          def test_the_example(self):
              invoice = Invoice("1", Customer("A"), date(2024, 1, 1), [Line("x", Money(1000))] * 3, Coupon("fixed", 8))
              self.assertEqual(invoice.total, Money(2992 + 568))
          def test_shares_add_up(self):
              for minor in range(-20, 200):
                  self.assertEqual(sum(split(minor, [3, 0, 7, 11])), minor)
          def test_spare_cents_go_where_the_docstring_says(self):
              self.assertEqual(split(100, [1, 1, 1]), [34, 33, 33])
              self.assertEqual(split(10, [0, 1, 2]), [0, 3, 7])

  - name: tally-aging
    kind: feature
    request: >-
      We need an aging report. Add `Account.aging(day)`, returning a dict of what is still owed on that day (Money) under
      the keys "current", "1-30", "31-60", "61-90" and "90+", by days past the due date. Something due today is still
      current. Always include all five keys, in that order, because the dashboard draws them as they come.
    solution:
      - path: tally/ledger.py
        new: |2

              def aging(self, day):
                  limits = {"current": 0, "1-30": 30, "31-60": 60, "61-90": 90, "90+": float("inf")}
                  report = dict.fromkeys(limits, Money(0, self.currency))
                  for invoice, owed in self.open_items(day):
                      report[next(key for key, most in limits.items() if (day - invoice.due).days <= most)] += owed
                  return report
    hidden: |
      import unittest
      from datetime import date, timedelta
      from tally.invoice import Customer, Invoice, Line
      from tally.ledger import Account
      from tally.money import Money

      DAY = date(2024, 6, 3)

      def owing(*ages):
          account = Account("USD")
          for age in ages:
              customer = Customer("A", "US", terms="receipt")
              account.bill(Invoice("1", customer, DAY - timedelta(age), [Line("x", Money(100, "USD"))], currency="USD"))
          return account

      class Hidden(unittest.TestCase):
          def test_empty_buckets_have_the_currency(self):
              keys = ["current", "1-30", "31-60", "61-90", "90+"]
              self.assertEqual(list(owing().aging(DAY).items()), [(key, Money(0, "USD")) for key in keys])
          def test_edges(self):
              report = owing(-1, 0, 1, 30, 31, 60, 61, 90, 91).aging(DAY)
              self.assertEqual([owed.minor for owed in report.values()], [100, 200, 200, 200, 100])
          def test_only_payments_made_by_then_count(self):
              account = owing(10, 100)
              account.pay(DAY, Money(130, "USD"))
              account.pay(DAY + timedelta(1), Money(70, "USD"))
              self.assertEqual([owed.minor for owed in account.aging(DAY).values()], [0, 70, 0, 0, 0])

  - name: tally-gross-prices
    kind: feature
    request: |
      Our shop customers see prices with VAT already in them, so invoices need a mode for that:
      `Invoice(..., gross=True)`, and `--gross` on the command line. The total is then just subtotal minus discount,
      and `taxes` is the VAT contained in it (still per rate, after the discount, rounded once). In both the text and
      the HTML, those lines should read "incl. VAT 19%" instead of "VAT 19%". Normal invoices mustn't change.
    solution:
      - {path: tally/invoice.py, old: "    currency: str = \"EUR\"\n", new: "    currency: str = \"EUR\"\n    gross: bool = False\n"}
      - {path: tally/invoice.py, old: "base.times(rate)", new: "Money(nearest(base.minor * rate / (1 + rate * self.gross)), self.currency)"}
      - {path: tally/invoice.py, old: "import Money, total", new: "import Money, nearest, total"}
      - {path: tally/invoice.py, old: "total(self.taxes.values(),", new: "total([] if self.gross else self.taxes.values(),"}
      - {path: tally/render.py, old: 'f"VAT', new: 'f"{''incl. '' * invoice.gross}VAT'}
      - {path: tally/render.py, old: "<p>VAT", new: "<p>{'incl. ' * invoice.gross}VAT"}
      - {path: tally/cli.py, old: "    args = ", new: "    parser.add_argument(\"--gross\", action=\"store_true\")\n    args = "}
      - {path: tally/cli.py, old: "currency=args.currency)", new: "currency=args.currency, gross=args.gross)"}
    hidden: |
      import contextlib, io, pathlib, tempfile, unittest
      from datetime import date
      from decimal import Decimal
      from tally.cli import main
      from tally.discounts import Coupon
      from tally.invoice import Customer, Invoice, Line
      from tally.money import Money
      from tally.render import as_html, as_text

      def invoice(**options):
          lines = [Line("Lamp", Money(11900)), Line("Book", Money(1070), 2, "reduced")]
          return Invoice("1", Customer("A"), date(2024, 1, 1), lines, **options)

      class Hidden(unittest.TestCase):
          def test_tax_is_contained(self):
              self.assertEqual(invoice(gross=True).total, Money(14040))
              self.assertEqual(invoice(gross=True).taxes, {Decimal("0.07"): Money(140), Decimal("0.19"): Money(1900)})
          def test_after_the_discount(self):
              halved = invoice(gross=True, coupon=Coupon("percent", 50))
              self.assertEqual((halved.total, list(halved.taxes.values())), (Money(7020), [Money(70), Money(950)]))
          def test_wording(self):
              for render in (as_text, as_html):
                  self.assertIn("incl. VAT 7%", render(invoice(gross=True)))
                  self.assertNotIn("incl.", render(invoice()))
          def test_positional_arguments_keep_their_places(self):
              self.assertEqual(Invoice("1", Customer("A"), date(2024, 1, 1), [], None, "USD").total, Money(0, "USD"))
          def test_command_line(self):
              with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()) as out:
                  pathlib.Path(folder, "o.csv").write_text("description,price\nLamp,119\n")
                  main([f"{folder}/o.csv", "--gross"])
              self.assertIn("incl. VAT 19%: 19.00 EUR\nTotal: 119.00 EUR", out.getvalue())

  - name: tally-summary-rows
    kind: refactor
    request: >-
      as_text and as_html both work out the subtotal/discount/VAT/total block on their own, and a PDF renderer is coming.
      Pull that into one `summary_rows(invoice)` in render.py that gives a list of (label, Money) pairs, and have both
      use it. The output has to stay exactly the same.
    solution:
      - path: tally/render.py
        old: |2
              rows.append(f"Subtotal: {invoice.subtotal}")
              if invoice.discount.minor:
                  rows.append(f"Discount: {-invoice.discount}")
              for rate, amount in invoice.taxes.items():
                  rows.append(f"VAT {float(rate * 100):g}%: {amount}")
              rows.append(f"Total: {invoice.total}")
        new: |2
              rows += [f"{label}: {amount}" for label, amount in summary_rows(invoice)]
      - path: tally/render.py
        old: |2
              rows.append(f"<p>Subtotal <b>{invoice.subtotal}</b></p>")
              if invoice.discount.minor:
                  rows.append(f"<p>Discount <b>{-invoice.discount}</b></p>")
              for rate, amount in invoice.taxes.items():
                  rows.append(f"<p>VAT {float(rate * 100):g}% <b>{amount}</b></p>")
              rows.append(f"<p>Total <b>{invoice.total}</b></p>")
        new: |2
              rows += [f"<p>{label} <b>{amount}</b></p>" for label, amount in summary_rows(invoice)]
      - path: tally/render.py
        new: |2


          def summary_rows(invoice):
              discount = [("Discount", -invoice.discount)] if invoice.discount.minor else []
              taxes = [(f"VAT {float(rate * 100):g}%", amount) for rate, amount in invoice.taxes.items()]
              return [("Subtotal", invoice.subtotal), *discount, *taxes, ("Total", invoice.total)]
    hidden: |
      import unittest
      from datetime import date
      from unittest import mock
      from tally import render
      from tally.discounts import Coupon
      from tally.invoice import Customer, Invoice, Line
      from tally.money import Money

      def invoice(coupon=None):
          return Invoice("7", Customer("A", "FR"), date(2024, 1, 1), [Line("<Book>", Money(2100), 1, "reduced")], coupon)

      class Hidden(unittest.TestCase):
          def test_text_is_as_before(self):
              self.assertEqual(render.as_text(invoice(Coupon("fixed", 100))), "Invoice 7 for A\n1 x <Book>: 21.00 EUR\n"
                  "Subtotal: 21.00 EUR\nDiscount: -1.00 EUR\nVAT 5.5%: 1.10 EUR\nTotal: 21.10 EUR")
          def test_html_is_as_before(self):
              self.assertEqual(render.as_html(invoice()), "<h1>Invoice 7</h1>\n<p>1 x &lt;Book&gt;: 21.00 EUR</p>\n"
                  "<p>Subtotal <b>21.00 EUR</b></p>\n<p>VAT 5.5% <b>1.16 EUR</b></p>\n<p>Total <b>22.16 EUR</b></p>")
          def test_rows(self):
              rows = render.summary_rows(invoice(Coupon("fixed", 100)))
              self.assertEqual(rows[1:3], [("Discount", Money(-100)), ("VAT 5.5%", Money(110))])
          def test_both_take_the_whole_block_from_it(self):
              with mock.patch.object(render, "summary_rows", return_value=[("Marker", Money(1))]):
                  for text in (render.as_text(invoice()), render.as_html(invoice())):
                      self.assertIn("Marker", text)
                      self.assertNotRegex(text, "Subtotal|VAT|Total")

  - name: tally-coupon-kinds
    kind: refactor
    request: >-
      Marketing keeps inventing coupons and the if/elif in discount() grows each time. Replace it with a module-level
      dict `KINDS` from the kind's name to a function `(coupon, lines, subtotal)` that returns minor units, so a plugin can
      add a kind by adding an entry. Same behaviour as now, errors included.
    solution:
      - path: tally/discounts.py
        old: |2
              if coupon.kind == "percent":
                  amount = subtotal.times(Decimal(coupon.value) / 100).minor
              elif coupon.kind == "fixed":
                  amount = coupon.value
              elif coupon.kind == "nth_free":
                  amount = sum(line.price.minor * (line.quantity // coupon.value) for line in lines)
              else:
        new: |2
              if coupon.kind not in KINDS:
      - {path: tally/discounts.py, old: "min(amount,", new: "min(KINDS[coupon.kind](coupon, lines, subtotal),"}
      - path: tally/discounts.py
        new: |2


          KINDS = {
              "percent": lambda coupon, lines, subtotal: subtotal.times(Decimal(coupon.value) / 100).minor,
              "fixed": lambda coupon, lines, subtotal: coupon.value,
              "nth_free": lambda coupon, lines, _: sum(one.price.minor * (one.quantity // coupon.value) for one in lines),
          }
    hidden: |
      import unittest
      from unittest import mock
      from tally import discounts
      from tally.discounts import Coupon
      from tally.invoice import Line
      from tally.money import Money

      def off(*coupon):
          return discounts.discount(Coupon(*coupon), [Line("x", Money(150), 7)], Money(1050)).minor

      class Hidden(unittest.TestCase):
          def test_behaviour(self):
              self.assertEqual([off("percent", 5), off("fixed", 2000), off("nth_free", 3), off("fixed", 5, 1051)], [53, 1050, 300, 0])
          def test_unknown_kind(self):
              with self.assertRaisesRegex(ValueError, "unknown coupon kind: odd"):
                  off("odd", 1)
              self.assertEqual(off("odd", 1, 9999), 0)
          def test_a_new_kind_is_capped_too(self):
              with mock.patch.dict(discounts.KINDS, {"double": lambda coupon, lines, subtotal: subtotal.minor * 2}):
                  self.assertEqual(off("double", 0), 1050)
          def test_the_old_kinds_go_through_the_table(self):
              self.assertEqual(set(discounts.KINDS), {"percent", "fixed", "nth_free"})
              with mock.patch.dict(discounts.KINDS, dict.fromkeys(discounts.KINDS, lambda *_: 7)):
                  self.assertEqual([off(kind, 2) for kind in discounts.KINDS], [7, 7, 7])
          def test_a_plugins_own_error_is_not_disguised(self):
              with mock.patch.dict(discounts.KINDS, {"bad": lambda *_: {}["rate"]}), self.assertRaises(KeyError):
                  off("bad", 0)

  - name: tally-test-due-dates
    kind: tests
    request: due_date() in tally/terms.py has no tests at all and I'm about to touch it. Please cover it properly. Don't change the code.
    mutants:
      - {path: tally/terms.py, old: "due.weekday() > 4", new: "due.weekday() > 5"}
      - {path: tally/terms.py, old: "while due.weekday() > 4", new: "while due.weekday() == 5"}
      - {path: tally/terms.py, old: "calendar.monthrange(issued.year, issued.month)[1]", new: "calendar.monthrange(2023, issued.month)[1]"}
      - {path: tally/terms.py, old: "re.fullmatch", new: "re.match"}
      - {path: tally/terms.py, old: "terms.strip().lower()", new: "terms.strip()"}
    solution:
      - path: tests/test_terms.py
        new: |
          import unittest
          from datetime import date

          from tally.terms import due_date


          class DueDateTest(unittest.TestCase):
              def test_a_saturday_rolls_on_to_monday(self):
                  self.assertEqual(due_date(date(2024, 3, 1), "NET 1"), date(2024, 3, 4))

              def test_end_of_a_leap_february(self):
                  self.assertEqual(due_date(date(2024, 2, 1), "eom 0"), date(2024, 2, 29))

              def test_trailing_words_are_refused(self):
                  with self.assertRaises(ValueError):
                      due_date(date(2024, 2, 1), "net 3 weeks")

  - name: tally-late-fee
    kind: ask
    request: >-
      A customer in France with a VAT id and "eom 15" terms got one invoice on 10 May 2024, for a single 2,000.00 EUR line.
      They paid 500.00 on 1 July. What due date does the code give that invoice, and what late fee would we charge on
      18 July 2024?
    sources: [tally/ledger.py, tally/terms.py, tally/tax.py]
    facts: ['2024-06-17|\b17(th)?( of)? Jun|\bJune? 17|\b17[./]0?6\b|\b0?6/17\b', '\b45([.,]00\b| ?(EUR|€))|(€|EUR) ?45\b']
    answer: It is due on Monday 17 June 2024. No VAT applies, and two started months on 1,500.00 make a fee of 45.00 EUR.
