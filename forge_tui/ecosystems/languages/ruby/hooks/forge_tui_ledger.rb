# Loaded into every Ruby process of a check. Makes RSpec, Minitest and test-unit write a ledger of their results.
# It requires nothing, because Bundler refuses a gem of which another version is already loaded.
module ForgeTuiLedger
  NESTED = "FORGE_TUI_IN_TESTS".freeze # Set while a runner reports, so that runners which its tests start do not.
  # A test that depends on the order must meet the same order on both trees, or chance would blame the change.
  SEED = 1
  list = File.join(__dir__, "ruby-files")
  SELECTED = File.exist?(list) ? File.read(list, encoding: "UTF-8").split("\n") : nil

  class << self
    # Only the first runner of a process is heard: a later one belongs to a test.
    def start(runner)
      return if @runner
      @runner = runner
      @file = File.open(File.join(__dir__, "#{Process.pid}-#{Random.new.rand(1 << 32)}.ledger"), "ab")
      @file.sync = true
      ENV[NESTED] = "1"
    end

    def hears?(runner)
      runner.equal?(@runner)
    end

    def write(status, file = "", name = "", why = "")
      fields = { status: status, file: file, name: name, why: why.to_s[0, 2000] }
      @file.write("{#{fields.map { |key, value| "\"#{key}\":#{quoted(value)}" }.join(",")}}\n")
    end

    def selected?(file)
      SELECTED.nil? || (File.exist?(file) && SELECTED.include?(File.realpath(file)))
    end

    def file_of(group, name)
      File.expand_path(group.instance_method(name).source_location[0], START)
    rescue NameError
      ""
    end

    private

    def quoted(value)
      text = value.to_s.dup.force_encoding("UTF-8").scrub
      "\"#{text.gsub(/["\\\x00-\x1f]/) { |character| format("\\u%04x", character.ord) }}\""
    end
  end
  START = Dir.pwd

  module RSpecReporter
    { example_started: "running", example_passed: "passed", example_failed: "failed", example_pending: "skipped" }
      .each do |event, status|
      define_method(event) do |example|
        if ForgeTuiLedger.hears?(self)
          data = example.metadata
          # The description that RSpec makes for `it { ... }` depends on how far the example got.
          title = data[:description_args].empty? ? "example #{data[:scoped_id][/\d+$/]}" : data[:description]
          name = [*example.example_group.parent_groups.reverse.map(&:description), title].join(" > ")
          error = example.exception
          why = error ? "#{error.class}: #{error.message}" : example.execution_result.pending_message
          ForgeTuiLedger.write(status, File.expand_path(data[:rerun_file_path], START), name, why)
        end
        super(example)
      end
    end

    def start(*)
      ForgeTuiLedger.start(self)
      super
    end

    def notify_non_example_exception(error, context)
      ForgeTuiLedger.start(self)
      file = context[/while loading (.+?)\.?$/, 1]
      place = file ? [File.expand_path(file, START), ""] : ["", "(build)"]
      ForgeTuiLedger.write("error", *place, "#{error.class}: #{error.message}") if ForgeTuiLedger.hears?(self)
      super
    end

    def fail_fast_limit_met?
      ForgeTuiLedger.hears?(self) ? false : super
    end

    def finish
      ForgeTuiLedger.write("end") if ForgeTuiLedger.hears?(self) && !$!
      super
    end
  end

  module RSpecConfiguration
    def files_to_run
      super.select { |file| ForgeTuiLedger.selected?(file) }
    end
  end

  module RSpecOrder
    def initialize(*)
      super
      @seed = SEED
    end
  end

  module MinitestOrder
    def process_args(args = [])
      is_given = ENV["SEED"] || args.any? { |word| word.start_with?("-s", "--seed") }
      super(is_given ? args : ["--seed", SEED.to_s, *args])
    end
  end

  module MinitestReporter
    def start
      ForgeTuiLedger.start(self)
      super
    end

    def record(result)
      if ForgeTuiLedger.hears?(self)
        status = if result.skipped? then "skipped" elsif result.passed? then "passed" else "failed" end
        # A spec's methods are numbered, so their names would change when one is added above them.
        title = result.name[/\Atest_\d{4}_(.*)/m, 1]
        name = title ? "#{result.klass} > #{title}" : "#{result.klass}::#{result.name}"
        file = File.expand_path(result.source_location[0], START)
        ForgeTuiLedger.write(status, File.exist?(file) ? file : "", name, result.failure && result.failure.message)
      end
      super
    end

    def report
      ForgeTuiLedger.write("end") if ForgeTuiLedger.hears?(self)
      super
    end
  end

  module MinitestSelection
    def runnable_methods
      super.select { |name| ForgeTuiLedger.selected?(ForgeTuiLedger.file_of(self, name)) }
    end
  end

  module TestUnitRun
    def run(*)
      ForgeTuiLedger.start(self)
      super.tap { ForgeTuiLedger.write("end") if ForgeTuiLedger.hears?(self) }
    end
  end

  module TestUnitCase
    def run(result, *, &block)
      known = result.faults.size
      super
      faults = result.faults.drop(known).reject { |fault| fault.label == "Notification" }
      failure = faults.find { |fault| %w[Failure Error].include?(fault.label) }
      status = if failure then "failed" elsif faults.any? then "skipped" else "passed" end
      name = "#{self.class.name}::#{local_name}"
      why = faults.empty? ? "" : (failure || faults[0]).message
      ForgeTuiLedger.write(status, ForgeTuiLedger.file_of(self.class, method_name), name, why)
    end
    ruby2_keywords :run if respond_to?(:ruby2_keywords, true)
  end

  # One test file that does not load keeps Minitest and test-unit from running any. Rake turns that into an exit.
  at_exit do
    error = $!.is_a?(SystemExit) ? $!.cause : $!
    if (error.is_a?(ScriptError) || error.is_a?(NameError)) && !ENV[NESTED] && $0 =~ /test|spec|\A-e\z/
      start(self)
      write("error", "", "(build)", "#{error.class}: #{error.message}")
      write("end")
    end
  end

  patches = {
    "RSpec::Core::Reporter" => ->(found) { found.prepend(RSpecReporter) },
    "RSpec::Core::Configuration" => ->(found) { found.prepend(RSpecConfiguration) if SELECTED },
    "RSpec::Core::Ordering::ConfigurationManager" => ->(found) { found.prepend(RSpecOrder) },
    "Minitest::CompositeReporter" => lambda do |found|
      found.prepend(MinitestReporter)
      Minitest.singleton_class.prepend(MinitestOrder)
    end,
    "Minitest::Test" => ->(found) { found.singleton_class.prepend(MinitestSelection) if SELECTED },
    "Test::Unit::UI::TestRunnerMediator" => lambda do |found|
      found.prepend(TestUnitRun)
      Test::Unit::TestCase.prepend(TestUnitCase)
    end
  }
  name_of = Module.instance_method(:name)
  watcher = TracePoint.new(:end) do |point|
    patch = patches.delete(name_of.bind(point.self).call)
    patch.call(point.self) if patch
  end
  watcher.enable unless ENV[NESTED]
end
