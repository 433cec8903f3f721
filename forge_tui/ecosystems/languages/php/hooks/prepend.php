<?php
// Runs before every PHP script of a check. Makes PHPUnit and Pest write JUnit XML, and run every test.
(static function () {
    $given = isset($_SERVER['argv']) ? $_SERVER['argv'] : [''];
    $isRunner = preg_match('~(^|/)((simple-)?phpunit|pest|paratest)[\d.-]*(\.phar)?$~', $given[0]);
    if (!$isRunner || getenv('FORGE_TUI_IN_TESTS') || preg_grep('~^--(version|help|list-.*)$~', $given)) {
        return;
    }
    putenv('FORGE_TUI_IN_TESTS=1');

    $report = __DIR__ . '/' . uniqid('', true) . '.phpunit';
    touch($report); // If it stays empty, the runner stopped half way.
    $words = preg_grep('~^--stop-on-~', $given, PREG_GREP_INVERT);
    array_push($words, '--log-junit', $report);
    if (is_file(__DIR__ . '/phpunit-tests') && !preg_grep('~^--filter~', $given)) {
        array_push($words, '--filter', file_get_contents(__DIR__ . '/phpunit-tests'));
    }
    $_SERVER['argv'] = array_values($words);
    $_SERVER['argc'] = count($words);
})();
