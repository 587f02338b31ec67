// A tiny project of each kind. `code(sign)` adds or subtracts, and `tests(cases)` has a test for each name and call.
// What they install comes from this machine: `registry` serves Debian's Maven repository, and the home's `registry` folder.

const each = (cases, write) => cases.map(([name, call, sum]) => write(name, call, sum)).join("\n");
const within = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));

const JAVA = {
  code: (sign, more) => ({
    "src/main/java/shop/Sum.java": `package shop; class Sum { ${["add", ...more].map((name) => `static int ${name}(int a, int b) { return a ${sign} b; }`).join(" ")} }`,
  }),
  tests: (cases) => ({
    "src/test/java/shop/SumTest.java": `package shop; public class SumTest {\n${each(cases, (name, call, sum) => `@org.junit.Test public void ${name}() { org.junit.Assert.assertEquals(${sum}, Sum.${call}); }`)} }`,
  }),
  id: (name) => `src/test/java/shop/SumTest.java: shop.SumTest > ${name}`,
};
const plugin = (name, version) =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;
const idOf = (name) => `<groupId>shop</groupId><artifactId>${name}</artifactId><version>1</version>`;
const pom = (more, id = idOf("shop")) => `<project><modelVersion>4.0.0</modelVersion>${id}${more}</project>`;
const moduleOf = (name, more = "") => pom(more, `<parent>${idOf("shop")}</parent>${idOf(name)}`);
const BUILD = `<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
  <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version><scope>test</scope></dependency></dependencies>
  <build><plugins>${plugin("resources", "3.3.0")}${plugin("compiler", "3.10.1")}${plugin("surefire", "2.22.3")}</plugins></build>`;
const MAVEN = {
  tool: "mvn",
  home: (registry) => ({
    ".m2/settings.xml": `<settings><mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf><url>${registry}</url></mirror></mirrors></settings>`,
  }),
  env: (home) => ({ MAVEN_OPTS: `-Duser.home=${home}` }),
};

const RUBY = {
  code: (sign, more) => ({
    "lib/sum.rb": ["add", ...more].map((name) => `def ${name}(a, b) = a ${sign} b\n`).join(""),
  }),
  prepare: `mkdir -p ~/registry/gems
    ruby -rrubygems/package -e '%w[rspec rspec-core rspec-expectations rspec-mocks rspec-support diff-lcs minitest rake].each do |name|
      spec = Gem::Specification.find_by_name(name)
      Dir.chdir(spec.full_gem_path) do
        spec.files = Dir["{lib,exe,bin}/**/*"]
        Gem::Package.build(spec, true, false, "#{Dir.home}/registry/gems/#{spec.file_name}")
      end
    end'
    gem generate_index --directory ~/registry`,
};

const PYTHON = {
  code: (sign, more) => ({
    "sums.py": ["add", ...more].map((name) => `def ${name}(a, b): return a ${sign} b\n`).join(""),
  }),
  tests: (cases) => ({
    "tests/test_sums.py": `import sums\n${each(cases, (name, call, sum) => `def test_${name}(): assert sums.${call} == ${sum}`)}`,
  }),
  id: (name) => `tests/test_sums.py: test_${name}`,
};
const PYTEST_WHEEL = `mkdir -p ~/registry/wheel/pytest-99.dist-info; (cd ~/registry/wheel
  for name in pytest _pytest py pluggy iniconfig packaging pygments attr; do
    cp -r "$(python3 -c "import $name as m; print(getattr(m, '__path__', None) and m.__path__[0] or m.__file__)")" . || :
  done
  cd pytest-99.dist-info
  printf 'Metadata-Version: 2.1\\nName: pytest\\nVersion: 99\\n' > METADATA
  printf 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n' > WHEEL
  printf '[console_scripts]\\npytest = pytest:console_main\\n' > entry_points.txt
  touch RECORD; cd ..; python3 -m zipfile -c ../pytest-99-py3-none-any.whl *)`;
const PYPROJECT = `[project]\nname = "sums"\nversion = "1"\nrequires-python = ">=3.9"\n[project.optional-dependencies]\ntest = ["pytest"]\n`;

const typescript = (sign, more) => ({
  "sum.ts": ["add", ...more].map((name) => `export const ${name} = (a: number, b: number) => a ${sign} b;\n`).join(""),
});

// NuGet's runners cannot be had offline. This adapter runs the static methods of each class that ends in `Tests`.
const VSTEST_ADAPTER = `using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;
using System.Reflection;
[FileExtension(".dll"), DefaultExecutorUri("executor://tiny"), ExtensionUri("executor://tiny")]
public class Adapter : ITestDiscoverer, ITestExecutor {
  public void DiscoverTests(IEnumerable<string> sources, IDiscoveryContext _, IMessageLogger __, ITestCaseDiscoverySink ___) {}
  public void RunTests(IEnumerable<TestCase> tests, IRunContext _, IFrameworkHandle __) {}
  public void Cancel() {}
  public void RunTests(IEnumerable<string> sources, IRunContext _, IFrameworkHandle handle) {
    foreach (var type in typeof(Adapter).Assembly.GetTypes().Where(type => type.Name.EndsWith("Tests")))
      foreach (var method in type.GetMethods(BindingFlags.Public | BindingFlags.Static)) {
        var test = new TestCase(type.FullName + "." + method.Name, new Uri("executor://tiny"), sources.First());
        var outcome = (bool)method.Invoke(null, null) ? TestOutcome.Passed : TestOutcome.Failed;
        handle.RecordResult(new TestResult(test) { Outcome = outcome, ErrorMessage = "The sum is wrong" });
      }
  }
}`;
const csproj = (properties, items = "") =>
  `<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework><ImplicitUsings>enable</ImplicitUsings>${properties}</PropertyGroup><ItemGroup>${items}</ItemGroup></Project>`;

export const PROJECTS = {
  maven: { ...JAVA, ...MAVEN, files: () => ({ ".gitignore": "target\n", "pom.xml": pom(BUILD) }) },
  "maven, behind a module that is red": {
    ...JAVA,
    ...MAVEN,
    red: 1,
    files: () => ({
      ".gitignore": "target\n",
      "pom.xml": pom(`<packaging>pom</packaging><modules><module>core</module><module>sum</module></modules>${BUILD}`),
      "core/pom.xml": moduleOf("core"),
      "core/src/main/java/Core.java": "class Core {}",
      "core/src/test/java/CoreTest.java":
        "public class CoreTest { @org.junit.Test public void red() { throw new Error(); } }",
      "sum/pom.xml": moduleOf("sum", `<dependencies><dependency>${idOf("core")}</dependency></dependencies>`),
    }),
    code: (...given) => within("sum", JAVA.code(...given)),
    tests: (cases) => within("sum", JAVA.tests(cases)),
    id: (name) => `sum/${JAVA.id(name)}`,
  },
  gradle: {
    ...JAVA,
    tool: "gradle",
    files: (registry) => ({
      ".gitignore": "build\n.gradle\n",
      "settings.gradle": "",
      "build.gradle": `plugins { id "java" }
        repositories { maven { url = "${registry}"; allowInsecureProtocol = true } }
        dependencies { testImplementation "junit:junit:4.x"; testRuntimeOnly "commons-io:commons-io:debian" }`,
    }),
    env: (home) => ({ GRADLE_OPTS: `-Duser.home=${home}` }),
  },
  dotnet: {
    tool: "dotnet",
    files: () => ({
      ".gitignore": "bin\nobj\n",
      "nuget.config": "<configuration><packageSources><clear/></packageSources></configuration>",
      "Shop.slnx":
        '<Solution><Project Path="Shop/Shop.csproj"/><Project Path="Shop.Tests/Shop.Tests.csproj"/></Solution>',
      "Shop/Shop.csproj": csproj(""),
      "Shop.Tests/Adapter.cs": VSTEST_ADAPTER,
      "Shop.Tests/Shop.Tests.csproj": csproj(
        "<IsTestProject>true</IsTestProject><AssemblyName>Shop.TestAdapter</AssemblyName><EnableDynamicLoading>true</EnableDynamicLoading>",
        `<ProjectReference Include="../Shop/Shop.csproj"/>
        <Reference Include="$(MSBuildExtensionsPath)testhost.dll;$(MSBuildExtensionsPath)Microsoft.TestPlatform.*.dll;$(MSBuildExtensionsPath)Microsoft.VisualStudio.TestPlatform.*.dll;$(MSBuildExtensionsPath)Newtonsoft.Json.dll"/>`,
      ),
    }),
    code: (sign, more) => ({
      "Shop/Sum.cs": `public class Sum { ${["add", ...more].map((name) => `public static int ${name}(int a, int b) => a ${sign} b;`).join(" ")} }`,
    }),
    tests: (cases) => ({
      "Shop.Tests/SumTests.cs": `namespace Shop; public class SumTests {\n${each(cases, (name, call, sum) => `public static bool ${name}() => Sum.${call} == ${sum};`)} }`,
    }),
    id: (name) => `Shop.Tests/SumTests.cs: Shop.SumTests > ${name}`,
    env: () => ({
      DOTNET_CLI_TELEMETRY_OPTOUT: "1",
      DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE: "1",
      DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1",
    }),
  },
  rspec: {
    ...RUBY,
    tool: "rspec",
    files: (registry) => ({ Gemfile: `source "${registry}"\ngem "rspec"\n`, ".gitignore": "Gemfile.lock\n" }),
    tests: (cases) => ({
      "spec/sum_spec.rb": `require "sum"\nRSpec.describe "Sum" do\n${each(cases, (name, call, sum) => `it("${name}") { expect(${call}).to eq ${sum} }`)}\nend`,
    }),
    id: (name) => `spec/sum_spec.rb: Sum > ${name}`,
  },
  minitest: {
    ...RUBY,
    tool: "rake",
    files: (registry) => ({
      Gemfile: `source "${registry}"\ngem "minitest"\ngem "rake"\n`,
      Rakefile: 'require "rake/testtask"\nRake::TestTask.new { |task| task.pattern = "test/*_test.rb" }\n',
    }),
    tests: (cases) => ({
      "test/sum_test.rb": `require "minitest/autorun"\nrequire "sum"\ndescribe "Sum" do\n${each(cases, (name, call, sum) => `it("${name}") { assert_equal ${sum}, ${call} }`)}\nend`,
    }),
    id: (name) => `test/sum_test.rb: Sum > ${name}`,
  },
  php: {
    tool: "composer",
    files: () => ({
      ".gitignore": "vendor\ncomposer.lock\n.phpunit.result.cache\n",
      "package.json": '{"scripts": {"build": "vite build"}}',
      "composer.json": JSON.stringify({
        repositories: [{ "packagist.org": false }, { type: "path", url: "~/registry/phpunit" }],
        "require-dev": { "phpunit/phpunit": "*" },
      }),
      "phpunit.xml": '<phpunit><testsuite name="all"><directory>tests</directory></testsuite></phpunit>',
    }),
    home: () => ({
      "registry/phpunit/composer.json": '{"name": "phpunit/phpunit", "version": "9.0.0", "bin": ["phpunit"]}',
      "registry/phpunit/phpunit": '#!/bin/sh\nexec /usr/bin/phpunit "$@"\n',
    }),
    prepare: "chmod +x ~/registry/phpunit/phpunit",
    code: (sign, more) => ({
      "src/sum.php": `<?php ${["add", ...more].map((name) => `function ${name}($a, $b) { return $a ${sign} $b; }`).join(" ")}`,
    }),
    tests: (cases) => ({
      "tests/SumTest.php": `<?php require "src/sum.php"; class SumTest extends PHPUnit\\Framework\\TestCase {\n${each(cases, (name, call, sum) => `function test_${name}() { $this->assertSame(${sum}, ${call}); }`)} }`,
    }),
    id: (name) => `tests/SumTest.php: SumTest > test_${name}`,
  },
  deno: {
    tool: "deno",
    files: () => ({ "deno.jsonc": '// Tasks\n{ "tasks": { "test": "deno test --allow-import" } }' }),
    home: () => ({ "registry/same.ts": "export function same(a: number, b: number) { if (a !== b) throw Error(); }" }),
    code: typescript,
    tests: (cases, registry) => ({
      "sum_test.ts": `import { same } from "${registry}/same.ts";\nimport * as sum from "./sum.ts";\n${each(cases, (name, call, sum) => `Deno.test("${name}", () => same(sum.${call}, ${sum}));`)}`,
    }),
    id: (name) => `sum_test.ts: ${name}`,
    env: () => ({ DENO_NO_UPDATE_CHECK: "1" }),
  },
  bun: {
    tool: "bun",
    files: () => ({ "package.json": '{"packageManager": "bun@1.2.0", "scripts": {"test": "bun test"}}' }),
    code: typescript,
    tests: (cases) => ({
      "sum.test.ts": `import * as sum from "./sum.ts";\ndescribe("a", () => describe("b", () => {\n${each(cases, (name, call, sum) => `it("${name}", () => expect(sum.${call}).toBe(${sum}));`)} }));`,
    }),
    id: (name) => `sum.test.ts: a > b > ${name}`,
    env: () => ({ DO_NOT_TRACK: "1" }),
  },
  django: {
    ...PYTHON,
    tool: "django-admin",
    files: () => ({
      "manage.py":
        'import os\nfrom django.core.management import execute_from_command_line as run\nos.environ["DJANGO_SETTINGS_MODULE"] = "settings"\nrun()\n',
      "settings.py": 'SECRET_KEY = "fake"\nDATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3"}}\n',
      "shop/__init__.py": "",
    }),
    tests: (cases) => ({
      "shop/tests.py": `import sums\nfrom django.test import TestCase\nclass Sums(TestCase):\n${each(cases, (name, call, sum) => `  def test_${name}(self): self.assertEqual(sums.${call}, ${sum})`)}`,
    }),
    id: (name) => `shop/tests.py: Sums > test_${name}`,
    // Debian's Django is for Debian's Python.
    env: () => ({ PATH: `/usr/bin:${process.env.PATH}` }),
  },
  uv: {
    ...PYTHON,
    tool: "uv",
    files: () => ({
      ".gitignore": ".venv\n",
      "pyproject.toml": `${PYPROJECT}[tool.uv]\nno-index = true\n[tool.pytest.ini_options]\npythonpath = ["."]\n`,
    }),
    prepare: `${PYTEST_WHEEL}; uv lock`,
    env: (home) => ({ UV_FIND_LINKS: `${home}/registry`, UV_PYTHON_DOWNLOADS: "never" }),
  },
  poetry: {
    ...PYTHON,
    tool: "poetry",
    files: () => ({
      "pyproject.toml": `[tool.poetry]\nname = "sums"\nversion = "1"\ndescription = ""\nauthors = []
        [tool.poetry.dependencies]\npython = "^3.9"
        [tool.poetry.group.test]\noptional = true
        [tool.poetry.group.test.dependencies]\npytest = { path = "pytest-99-py3-none-any.whl" }
        [tool.pytest.ini_options]\npythonpath = ["."]\n`,
    }),
    prepare: `${PYTEST_WHEEL}; cp ~/registry/*.whl .; POETRY_VIRTUALENVS_CREATE=false poetry lock`,
    env: () => ({ PIP_NO_INDEX: "1" }),
  },
  "pip, behind a Node test that is red": {
    ...PYTHON,
    tool: "pytest",
    // That test, and the exit code that it does not explain.
    red: 2,
    files: () => ({
      "requirements.txt": "",
      "package.json": '{"scripts": {"test": "node --test red.test.js && false"}}',
      "red.test.js": 'require("node:test").it("red", () => { throw 1; });',
    }),
    prepare: PYTEST_WHEEL,
    env: (home) => ({ PIP_NO_INDEX: "1", PIP_FIND_LINKS: `${home}/registry`, npm_config_offline: "true" }),
  },
  "cargo, in a member": {
    tool: "cargo",
    files: () => ({
      "Cargo.toml": '[package]\nname = "top"\nversion = "1.0.0"\n[workspace]\nmembers = ["sum"]\n',
      "src/lib.rs": "",
      "sum/Cargo.toml": '[package]\nname = "sum"\nversion = "1.0.0"\nedition = "2021"\n',
    }),
    code: (sign, more) => ({
      "sum/src/lib.rs": ["add", ...more]
        .map((name) => `pub fn ${name}(a: i32, b: i32) -> i32 { a ${sign} b }\n`)
        .join(""),
    }),
    tests: (cases) => ({
      "sum/tests/sum.rs": each(
        cases,
        (name, call, sum) => `#[test] fn ${name}() { assert_eq!(sum::${call}, ${sum}); }`,
      ),
    }),
    id: (name) => `sum/tests/sum.rs: ${name}`,
  },
  make: {
    tool: "make",
    files: () => ({ Makefile: "test:\n\tcc -o run test.c && ./run\n" }),
    code: (sign, more) => ({
      "sum.h": ["add", ...more].map((name) => `int ${name}(int a, int b) { return a ${sign} b; }\n`).join(""),
    }),
    tests: (cases) => ({
      "test.c": `#include <stdio.h>\n#include "sum.h"\nint main() { puts("1..${cases.length}");\n${each(cases, (name, call, sum) => `printf("%sok - ${name}\\n", ${call} == ${sum} ? "" : "not ");`)} }`,
    }),
    id: (name) => `: ${name}`,
  },
};
