<?php
// Install WordPress from the folder that the argument names, with the data that is on standard input as JSON.
define('WP_INSTALLING', true);
function wp_install_defaults() {}  // no sample post or comment
function wp_new_blog_notification() {}
require $argv[1] . '/wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';

add_filter('pre_http_request', fn() => new WP_Error());  // the installer would call the site, which is not up
$data = json_decode(stream_get_contents(STDIN), true);
wp_install('Allotment Notes', $data['user'], 'editor@example.com', false, '', $data['password']);
switch_theme('twentytwentyone');
update_option('blogdescription', 'News from the plots');
update_option('show_avatars', 0);  // they come from gravatar.com
update_option('admin_email_lifespan', PHP_INT_MAX);
// The editor's welcome guide loads its pictures from s.w.org.
update_user_meta(1, 'wp_persisted_preferences', ['core/edit-post' => ['welcomeGuide' => false]]);
foreach ($data['categories'] as $name) {
    $categories[$name] = wp_insert_term($name, 'category')['term_id'];
}
foreach ($data['authors'] as $login => $name) {
    $authors[$login] = wp_insert_user([
        'user_login' => $login, 'display_name' => $name, 'user_email' => "$login@example.com",
        'user_pass' => wp_generate_password(), 'role' => 'author',
    ]);
}
foreach ($data['posts'] as $post) {
    wp_insert_post([
        'import_id' => $post['id'], 'post_title' => $post['title'], 'post_content' => $post['text'],
        'post_date' => $post['date'], 'post_author' => $authors[$post['author']], 'post_status' => 'publish',
        'post_category' => [$categories[$post['category']]],
    ]);
}
foreach ($data['comments'] as $comment) {
    wp_insert_comment([
        'comment_post_ID' => $comment['post'], 'comment_author' => $comment['name'],
        'comment_author_email' => $comment['email'], 'comment_content' => $comment['text'],
        'comment_date' => $comment['date'], 'comment_approved' => $comment['approved'],
    ]);
}
