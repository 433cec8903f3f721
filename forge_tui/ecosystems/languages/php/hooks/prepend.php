<?php
// Runs before every PHP script of a check. Makes PHPUnit and Pest write JUnit XML, and run every test.
(static function () {
    $given = isset($_SERVER['argv']) ? $_SERVER['argv'] : [''];
    $isRunner = preg_match('~(^|/)((simple-)?phpunit|pest|paratest)[\d.-]*(\.phar)?$~', $given[0]);
    if (!$isRunner || getenv('FORGE_TUI_IN_TESTS') || preg_grep('~^--(version|help|list-.*)$~', $given)) {
        return;
    }
    putenv('FORGE_TUI_IN_TESTS=1');

    // The autoloader in `vendor` was made for the user's tree. This one follows folders that this tree has moved.
    $manifest = is_file('composer.json') ? json_decode(file_get_contents('composer.json'), true) : null;
    $made = 'vendor/composer/autoload_psr4.php';
    $known = is_array($manifest) && is_file($made) ? require $made : null;
    foreach (is_array($known) ? ['autoload', 'autoload-dev'] : [] as $key) {
        foreach (isset($manifest[$key]['psr-4']) ? (array) $manifest[$key]['psr-4'] : [] as $prefix => $folders) {
            $mapped = array_map('realpath', isset($known[$prefix]) ? $known[$prefix] : []);
            $wanted = array_filter(array_map('realpath', array_filter((array) $folders, 'is_string')));
            foreach (array_diff($wanted, $mapped) as $folder) {
                spl_autoload_register(static function ($class) use ($prefix, $folder) {
                    $file = $folder . '/' . strtr(substr($class, strlen($prefix)), '\\', '/') . '.php';
                    if (strncmp($class, $prefix, strlen($prefix)) === 0 && is_file($file)) {
                        require_once $file;
                    }
                });
            }
        }
    }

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
