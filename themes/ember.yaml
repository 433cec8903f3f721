# The base of every other theme. Each colour is also a `$variable` in the widgets' style sheets.
dark: true
colours:
  background: "#12141b"
  surface: "#1b1e28"
  panel: "#2b3042"
  foreground: "#d5d9e6"
  bright: "#f4f6fc"
  muted: "#9da3b8"
  faint: "#81879b"
  line: "#333950"
  primary: "#ff9e64"
  accent: "#7aa9f7"
  success: "#8fd18a"
  warning: "#ecc46f"
  error: "#f7768e"
  violet: "#c29df5"
  teal: "#6fd3d0"
  added: "#16291f"
  removed: "#321b24"
  added_word: "#245034"
  removed_word: "#612838"

# How each kind of text is drawn, as a Rich style. Text with several roles gets them all, the last on top.
roles:
  page: $foreground on $background
  title: bold $bright
  muted: $muted
  faint: $faint
  rule: $line
  accent: $accent
  brand: bold $primary
  good: $success
  warn: $warning
  bad: $error
  key: bold $primary
  raised: on $surface
  selected: bold on $panel
  badge: bold reverse
  match: reverse $warning on $background
  selection: reverse $accent on $background

  heading: bold $primary
  strong: bold $bright
  em: italic
  s: strike
  link: underline $accent
  literal: $teal
  thinking: italic not bold $muted

  added: on $added
  removed: on $removed
  added-word: bold on $added_word
  removed-word: bold on $removed_word

  keyword: $violet
  string: $success
  number: $primary
  comment: italic $muted
  function: $accent
  type: $teal
