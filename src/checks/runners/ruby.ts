// RSpec and Minitest, through a file that every Ruby loads. It requires nothing, which could clash with a bundle's gems.
import { delimiter, dirname } from "node:path";
import { writeScratch } from "./inject.ts";
import { OUTERMOST } from "./kit.ts";
import type { ReadingRequest, Runner } from "./runner.ts";

export const ruby: Runner = { prepare };

function prepare(request: ReadingRequest): void {
  const { env } = request;
  const file = writeScratch(request, "ruby/stepgate_results.rb", LISTENER);
  // RUBYOPT has no quotes.
  const hasSpace = /\s/.test(file);
  if (hasSpace) env.RUBYLIB = [env.RUBYLIB || [], dirname(file)].flat().join(delimiter);
  env.RUBYOPT = `${env.RUBYOPT ?? ""} -r${hasSpace ? "stepgate_results" : file}`.trim();
}

const LISTENER = String.raw`module StepgateResults
  SCRATCH = File.dirname(File.dirname(__FILE__))
  START = Dir.pwd
  @journal = @has_failed = @has_ended = @raised_before = nil

  class << self
    def start
      return unless ENV["${OUTERMOST}"] && File.identical?(ENV["${OUTERMOST}"], SCRATCH)
      ENV.delete("${OUTERMOST}")
      @journal = File.open(File.join(SCRATCH, "journals", "#{(Time.now.to_f * 1000).to_i}-#{$$}"), "ab")
      @journal.sync = true
      @raised_before = $!
      note(began: START)
    end

    def note(entry)
      @journal.write(json(entry) + "\n") if @journal
    end

    # RSpec reports even while an exit from within a test is under way.
    def finish
      return unless $!.equal?(@raised_before)
      @has_ended = true
      note(ended: true)
    end

    # The failures are recorded, so the script may go on.
    def excuse(ending)
      return unless @journal && @has_failed && @has_ended && ending.is_a?(SystemExit) && ending.status == 1
      note(excused: $$)
      exit(0)
    end

    def record(file, names, status, error)
      @has_failed ||= status == "failed"
      # An object's address differs from run to run.
      name = names.join(" > ").scrub.gsub(/0x\h{8,}/, "0x")
      frames = ((error && error.backtrace) || []).reject { |frame| frame =~ %r{/gems/|/lib/ruby/|stepgate_results} }
      message = error ? [error.message.strip, *frames.map { |frame| "    at #{frame}" }].join("\n") : ""
      note(test: { file: File.expand_path(file.to_s, START), name: name, status: status, message: message })
    end

    def json(value)
      return "{#{value.map { |key, each| "\"#{key}\":#{json(each)}" }.join(",")}}" if value.is_a?(Hash)
      return "true" if value == true
      text = value.to_s.dup.force_encoding("UTF-8").scrub
      "\"#{text.gsub(/["\\\x00-\x1f]/) { |char| format("\\u%04x", char.ord) }}\""
    end
  end

  module OfRSpec
    def start(*)
      StepgateResults.start
      super
    end

    def example_finished(example)
      result = example.execution_result
      status = { passed: "passed", failed: "failed" }.fetch(result.status, "skipped")
      own = example.description.sub(/\Aexample at .*:\d+\z/, "(no name)")
      names = example.example_group.parent_groups.reverse.map(&:description) << own
      StepgateResults.record(example.metadata[:rerun_file_path] || example.file_path, names, status, result.exception)
      super
    end

    def notify_non_example_exception(error, context)
      StepgateResults.start
      StepgateResults.record(context[/while loading (\S.*\.rb)/, 1], [], "failed", error)
      super
    end

    def finish(*)
      StepgateResults.finish
      super
    end
  end

  module OfMinitest
    def start(*)
      StepgateResults.start
      super
    end

    def record(result)
      status = result.skipped? ? "skipped" : result.passed? ? "passed" : "failed"
      # A spec's number moves when another is put before it.
      names = [result.klass, result.name.sub(/\Atest_\d{4}_/, "")]
      StepgateResults.record(result.source_location[0], names, status, result.failure)
      super
    end

    def report(*)
      StepgateResults.finish
      super
    end
  end

  LISTENERS = { "RSpec::Core::Reporter" => OfRSpec, "Minitest::CompositeReporter" => OfMinitest }
  NAME = Module.instance_method(:name)
  if ENV["${OUTERMOST}"]
    # It is the first to be registered, and so runs last.
    at_exit { excuse($!) }
    TracePoint.trace(:end) do |point|
      listener = LISTENERS[NAME.bind(point.self).call]
      point.self.send(:prepend, listener) if listener
    end
  end
end
`;
