/* Bad arguments, and callers of other releases. */
#include <pthread.h>

#include "check.h"

#define IS_NULL(call, name) FAILS(call, RINGFLAKE_NULL_POINTER, name " is a null pointer")
#define INVALID(call, words) FAILS(call, RINGFLAKE_INVALID_ARGUMENT, words)

static ringflake_status refused_start(const ringflake_pipeline_options *options) {
    static max_align_t anything;
    ringflake_pipeline *pipeline = (ringflake_pipeline *)&anything;
    ringflake_status status = ringflake_pipeline_start(options, &pipeline);
    CHECK(pipeline == NULL);
    return status;
}

static void a_null_pointer_is_an_error(void) {
    ringflake_store *store = open_store("memory:"), *no_store;
    ringflake_pipeline *pipeline = start(OPTIONS(NODE(1)));
    ringflake_consumer *consumer;
    ringflake_stats stats = {.size = sizeof stats};
    ringflake_decoded decoded = {.size = sizeof decoded};

    IS_NULL(ringflake_store_open(NULL, &no_store), "options");
    IS_NULL(ringflake_store_open(SIZED(ringflake_store_options, .url = NULL), &no_store), "url");
    IS_NULL(ringflake_store_open(SIZED(ringflake_store_options, .url = "memory:"), NULL), "store");
    IS_NULL(ringflake_store_create_segment(store, NULL, 1, 1), "tag");
    IS_NULL(ringflake_store_create_segment(NULL, "tag", 1, 1), "store");
    IS_NULL(refused_start(NULL), "options");
    IS_NULL(ringflake_pipeline_start(OPTIONS(NODE(2)), NULL), "pipeline");
    IS_NULL(ringflake_pipeline_wait_until_full(NULL, 0), "pipeline");
    IS_NULL(ringflake_pipeline_stats(pipeline, NULL), "stats");
    IS_NULL(ringflake_pipeline_stats(NULL, &stats), "pipeline");
    IS_NULL(ringflake_pipeline_last_failure(NULL), "pipeline");
    IS_NULL(ringflake_pipeline_shutdown(NULL, 0), "pipeline");
    IS_NULL(ringflake_consumer_new(pipeline, RINGFLAKE_WAIT_DEFAULT, NULL), "consumer");
    IS_NULL(ringflake_consumer_new(NULL, RINGFLAKE_WAIT_DEFAULT, &consumer), "pipeline");
    IS_NULL(ringflake_decode(NULL, 1, &decoded), "layout");
    IS_NULL(ringflake_decode("twitter", 1, NULL), "decoded");
    CHECK(no_store == NULL && consumer == NULL);

    ringflake_consumer_free(NULL);
    ringflake_pipeline_free(NULL);
    ringflake_store_free(NULL);
    ringflake_pipeline_free(pipeline);
    ringflake_store_free(store);
}

static void takes_check_their_arguments(void) {
    uint64_t id;
    size_t written = 1;
    ringflake_pipeline *pipeline = start(OPTIONS(NODE(1)));
    ringflake_consumer *consumer = consumer_of(pipeline);
    OK(ringflake_next_id(consumer, &id));

    const ringflake_status statuses[] = {
        ringflake_next_id(NULL, &id),
        ringflake_next_id(consumer, NULL),
        ringflake_try_next_id(NULL, &id),
        ringflake_try_next_id(consumer, NULL),
        ringflake_next_id_timeout(NULL, 1, &id),
        ringflake_next_id_timeout(consumer, 1, NULL),
        ringflake_fill(NULL, &id, 1, &written),
        ringflake_try_fill(consumer, NULL, 1, &written),
        ringflake_fill_timeout(consumer, 1, &id, 1, NULL),
    };
    for (size_t index = 0; index < LENGTH(statuses); index++) {
        CHECK(statuses[index] == RINGFLAKE_NULL_POINTER);
    }
    CHECK(written == 0);
    CHECK(ringflake_fill(consumer, &id, SIZE_MAX, &written) == RINGFLAKE_INVALID_ARGUMENT);
    ringflake_consumer_free(consumer);
    ringflake_pipeline_free(pipeline);
}

static void no_node_is_guessed(void) {
    ringflake_store *store = open_store("memory:");
    INVALID(refused_start(OPTIONS(.first_node = 0)), "node_count 0");
    INVALID(refused_start(OPTIONS(.first_node = 7)), "node_count 0");
    INVALID(refused_start(OPTIONS(.node_count = 2)), "node_count 2");
    INVALID(refused_start(OPTIONS(.store = store, .first_node = 7)), "first_node 7");
    INVALID(refused_start(OPTIONS(.store = store, .first_node = 2, .node_count = UINT64_MAX)),
            "0..=1023");

    ringflake_pipeline *pipeline = start(OPTIONS(NODE(0)));
    FAILS(refused_start(OPTIONS(NODE(0))), RINGFLAKE_NODE_IN_USE, "node 0");
    ringflake_pipeline_free(start(OPTIONS(NODE(0), .namespace_name = "items")));
    ringflake_pipeline_free(pipeline);
    ringflake_store_free(store);
}

static void a_bad_setting_is_named(void) {
    INVALID(refused_start(OPTIONS(NODE(1024))), "node 1024: expected 0 to 1023");
    INVALID(refused_start(OPTIONS(NODE(1), .layout = "twiter")), "layout \"twiter\"");
    INVALID(refused_start(OPTIONS(NODE(1), .layout = "tw\xff")), "layout at byte 2");
    INVALID(refused_start(OPTIONS(NODE(1), .namespace_name = "")), "namespace");
    INVALID(refused_start(OPTIONS(NODE(1), .horizon_us = SECOND_US)), "horizon 1s");
    INVALID(refused_start(OPTIONS(NODE(1), .lease_wait_us = 2 * SECOND_US)), "wait 2s");
    INVALID(refused_start(OPTIONS(NODE(1), .max_age_us = 1000)), "max_age 1ms");
    INVALID(refused_start(OPTIONS(NODE(1), .producer_wait = 5)), "producer_wait 5");
    INVALID(refused_start(OPTIONS(NODE(1), .producer_core = 1)), "pin_producer");
    INVALID(refused_start(OPTIONS(NODE(1), .pin_producer = true, .producer_core = 4096)), "4096");
    INVALID(refused_start(OPTIONS(NODE(1), .capacity = 1000)), "capacity 1000");
    INVALID(refused_start(OPTIONS(NODE(1), .run_length = 3)), "length 3");
    INVALID(refused_start(OPTIONS(.segment = "orders")), "a store");
    INVALID(refused_start(OPTIONS(.segment = "orders", .layout = "discord")), "no layout");
    FAILS(refused_start(OPTIONS(NODE(1), .layout = "baidu")), RINGFLAKE_LAYOUT_ENDED, "2024-11-20");

    ringflake_store *store;
    ringflake_store_options options = {.size = sizeof options, .url = "memory:", .timeout_us = 1};
    INVALID(ringflake_store_open(&options, &store), "timeout");
    INVALID(ringflake_pin_current_thread(UINT64_MAX), "core 18446744073709551615");
    INVALID(ringflake_decode("twitter", UINT64_MAX, SIZED(ringflake_decoded, .node = 0)),
            "63 bits");

    ringflake_consumer *consumer;
    ringflake_pipeline *pipeline = start(OPTIONS(NODE(1)));
    INVALID(ringflake_consumer_new(pipeline, -1, &consumer), "wait -1");
    ringflake_pipeline_free(pipeline);
}

static void a_struct_needs_its_size(void) {
    INVALID(refused_start(&(ringflake_pipeline_options){NODE(1)}), "options->size 0");
    INVALID(refused_start(&(ringflake_pipeline_options){.size = SIZE_MAX}), "options->size");
    INVALID(ringflake_decode("twitter", 1, &(ringflake_decoded){.size = 8}), "decoded->size 8");
}

static void a_newer_caller_is_served_unless_it_asks_for_something_new(void) {
    struct {
        ringflake_pipeline_options known;
        uint64_t added;
    } options = {.known = {.size = sizeof options, NODE(1)}, .added = 1};
    INVALID(refused_start(&options.known), "this release knows");
    options.added = 0;
    ringflake_pipeline *pipeline = start(&options.known);

    struct {
        ringflake_stats known;
        uint64_t added;
    } stats = {.known = {.size = sizeof stats}, .added = 42};
    OK(ringflake_pipeline_stats(pipeline, &stats.known));
    CHECK(stats.known.size == sizeof stats.known && stats.known.node == 1 && stats.added == 42);
    ringflake_pipeline_free(pipeline);
}

static void *fail_elsewhere(void *unused) {
    CHECK(strcmp(ringflake_last_error(), "") == 0);
    INVALID(ringflake_pin_current_thread(5000), "core 5000");
    return unused;
}

static void each_thread_has_its_own_last_error(void) {
    pthread_t thread;
    INVALID(ringflake_pin_current_thread(4000), "core 4000");
    CHECK(pthread_create(&thread, NULL, fail_elsewhere, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK(strstr(ringflake_last_error(), "core 4000"));
}

static void fail_while_exiting(void) {
    CHECK(ringflake_pin_current_thread(4000) == RINGFLAKE_INVALID_ARGUMENT);
    CHECK(ringflake_last_error() != NULL);
}

int main(void) {
    a_null_pointer_is_an_error();
    takes_check_their_arguments();
    no_node_is_guessed();
    a_bad_setting_is_named();
    a_struct_needs_its_size();
    a_newer_caller_is_served_unless_it_asks_for_something_new();
    each_thread_has_its_own_last_error();
    CHECK(strcmp(ringflake_status_message(INT32_MIN), "unknown status") == 0);
    CHECK(atexit(fail_while_exiting) == 0);
}
