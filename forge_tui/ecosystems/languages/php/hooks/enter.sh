echo "auto_prepend_file=\"$hooks/prepend.php\"" >"$hooks/prepend.ini"
export PHP_INI_SCAN_DIR="$PHP_INI_SCAN_DIR:$hooks" # An empty entry stands for PHP's own folder.
