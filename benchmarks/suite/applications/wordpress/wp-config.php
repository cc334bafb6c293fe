<?php
// One copy of the program serves every run, so the address and the data come from the environment.
define('DB_HOST', 'localhost:' . getenv('DATA') . '/mysql.sock');
define('DB_NAME', 'blog');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_CHARSET', 'utf8mb4');
define('WP_HOME', getenv('URL'));
define('WP_SITEURL', getenv('URL'));
define('WP_HTTP_BLOCK_EXTERNAL', true);
define('DISABLE_WP_CRON', true);
define('DISALLOW_FILE_MODS', true);
$table_prefix = 'wp_';
require_once ABSPATH . 'wp-settings.php';
