#include "tests/unit/reading.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "api/card.h"
#include "api/prediction.h"
#include "api/problem.h"
#include "api/render.h"
#include "api/reports/report.h"
#include "api/warnings.h"

static struct model_summary make_summary(struct arena *arena)
{
    static const double weights[] = {0.5, 0.25, 0.25};
    return (struct model_summary){
        .modality_features = {2, 1},
        .feature_weights = weights,
        .classes = names_of(arena, (const char *[]){"AD", "NC", NULL}),
        .scores = names_of(arena, (const char *[]){"mmse", NULL}),
        .modalities = names_of(arena, (const char *[]){"mri", "pet", NULL}),
        .features = names_of(arena, (const char *[]){"mri:a", "mri:b", "pet:a", NULL}),
    };
}

/* The reply, with each warning's sentence checked to be there and then taken out. */
static json_t *reply_to(const char *subject, const struct prediction *prediction)
{
    struct arena arena = {0};
    struct model_summary summary = make_summary(&arena);
    struct input input = accepted(subject, &to_score);
    struct error error;
    assert_int_equal(prediction_check_input(&input, &summary, &error), STATUS_OK);
    json_t *reply = prediction_render(prediction, &summary, &input.table, 0, &input.unused);
    json_t *warnings = json_object_get(reply, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        assert_int_equal(json_object_del(json_array_get(warnings, i), "message"), 0);
    }
    json_object_del(json_object_get(reply, "assumptions"), "note");
    input_free(&input);
    arena_free(&arena);
    return reply;
}

static void a_complete_subject_has_no_warning(void **state)
{
    (void)state;
    struct prediction prediction = {.engine = ENGINE_MBK,
                                    .diagnosis = 1,
                                    .probabilities = {0.25, 0.75},
                                    .plausible = 3,
                                    .frequencies = {0.5, 0.5},
                                    .level = 0.75,
                                    .scores = {27.5},
                                    .low = {20.5},
                                    .high = {INFINITY},
                                    .features_given = 3,
                                    .features_used = 3};
    assert_json(reply_to("subject_id,pet:a,mri:b,mri:a,notes\nS,1,2,3,x\n", &prediction),
                "{'subject_id':'S','visit':'bl','status':'ok','engine':'mbk','diagnosis':'NC',"
                "'probabilities':{'AD':0.25,'NC':0.75},'plausible':['NC','AD'],'level':0.75,"
                "'scores':{'mmse':{'estimate':27.5,'low':20.5,'high':null}},"
                "'assumptions':{'frequencies':{'AD':0.5,'NC':0.5},'frequencies_from':'cohort'},"
                "'input':{'features_given':3,'features_used':3,'features_in_model':3},"
                "'warnings':[],'unused':['notes']}");
}

static void warnings_name_what_is_missing_or_unknown(void **state)
{
    (void)state;
    struct prediction prediction = {.caveats = CAVEAT_ENROLLED | CAVEAT_NOT_CONVERGED,
                                    .features_given = 1,
                                    .missing_modalities = 1U << 1};
    json_t *reply = reply_to("{'features':{'mri':{'a':1,'bb':2}}}", &prediction);
    assert_json(json_incref(json_object_get(reply, "warnings")),
                "[{'code':'subject_enrolled'},{'code':'not_converged'},"
                "{'code':'missing_modalities','count':1,'names':['pet']},"
                "{'code':'missing_features','count':1,'names':['mri:b']},"
                "{'code':'unknown_features','count':1,'names':['mri:bb']}]");
    json_decref(reply);
}

static void a_long_list_of_names_is_cut_but_counted(void **state)
{
    (void)state;
    char text[1024] = "{'features':{'pet':{'a':1},'mri':{'a':1,'b':1";
    for (int i = 0; i < 50; i++) {
        size_t used = strlen(text);
        (void)snprintf(text + used, sizeof text - used, ",'x%d':1%s", i, i == 49 ? "}}}" : "");
    }
    json_t *reply = reply_to(text, &(struct prediction){.features_given = 3});
    json_t *warning = json_array_get(json_object_get(reply, "warnings"), 0);
    assert_int_equal(json_integer_value(json_object_get(warning, "count")), 50);
    assert_int_equal(json_array_size(json_object_get(warning, "names")), MAX_WARNING_NAMES);
    json_decref(reply);
}

static void an_abstention_has_no_numbers(void **state)
{
    (void)state;
    struct prediction prediction = {.abstained = true,
                                    .level = 0.75,
                                    .frequencies = {0.5, 0.5},
                                    .caveats = CAVEAT_NO_FEATURES,
                                    .missing_modalities = 3};
    assert_json(reply_to("{'features':{'mri':{'a':null}}}", &prediction),
                "{'subject_id':null,'visit':'bl','status':'abstained','engine':'fused',"
                "'diagnosis':null,'probabilities':null,'plausible':null,'scores':{},'unused':[],"
                "'assumptions':{'frequencies':{'AD':0.5,'NC':0.5},'frequencies_from':'cohort'},"
                "'input':{'features_given':0,'features_used':0,'features_in_model':3},'level':0.75,"
                "'warnings':[{'code':'no_features'},"
                "{'code':'missing_modalities','count':2,'names':['mri','pet']}]}");
}

static void a_request_that_matches_nothing_is_refused_by_name(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        const char *named;
        const char *pointer;
    } requests[] = {
        {"[{'features':{'mri':{'a':1}}},{'features':{'t1':{'a':1}}}]", "t1:a", "/1/features/t1/a"},
        {"{'features':{'mri':{'a':null,'z':1}}}", "mri:z", "/features/mri/z"},
        {"{'volumes':{'a':1}}", "volumes", "/features"},
    };
    struct arena arena = {0};
    struct model_summary summary = make_summary(&arena);
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        struct input input = accepted(requests[i].text, &to_score);
        struct error error;
        assert_int_equal(prediction_check_input(&input, &summary, &error), STATUS_INVALID);
        assert_non_null(strstr(error.message, requests[i].named));
        assert_non_null(strstr(error.message, "mri:a, mri:b"));
        assert_string_equal(error.pointer, requests[i].pointer);
        input_free(&input);
    }
    arena_free(&arena);
}

static void a_figure_that_a_model_lacks_is_null(void **state)
{
    (void)state;
    struct arena arena = {0};
    struct model_summary summary = make_summary(&arena);
    summary.internal[ENGINE_MBK] = (struct internal_result){.log_loss = NAN, .rmse = {2.5}};
    summary.class_people[1] = 7;
    json_t *model = card_render(&summary);
    assert_json(json_incref(json_object_get(json_object_get(model, "internal"), "mbk")),
                "{'log_loss':null,'rmse':{'mmse':2.5}}");
    assert_json(json_incref(json_object_get(model, "class_people")), "{'AD':0,'NC':7}");
    json_decref(model);
    arena_free(&arena);
}

static void a_problem_has_its_place_and_valid_text(void **state)
{
    (void)state;
    struct error error = {.status = STATUS_CONFLICT,
                          .code = "taken",
                          .message = "cut in Z\xc3",
                          .row = 3,
                          .column = "age"};
    assert_json(problem_render(&error),
                "{'type':'about:blank','title':'Conflict','status':409,'code':'taken',"
                "'detail':'cut in Z','row':3,'column':'age'}");
    for (enum status status = STATUS_MALFORMED; status <= STATUS_FAILED; status++) {
        assert_in_range(problem_http_status(status), 400, 599);
    }
}

static void a_report_gives_zero_no_sign(void **state)
{
    (void)state;
    struct arena arena = {0};
    assert_string_equal(report_signed(&arena, -0.04), "0.0");
    assert_string_equal(report_signed(&arena, -0.06), "−0.1");
    assert_string_equal(report_signed(&arena, 1.84), "+1.8");
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_complete_subject_has_no_warning),
        cmocka_unit_test(warnings_name_what_is_missing_or_unknown),
        cmocka_unit_test(a_long_list_of_names_is_cut_but_counted),
        cmocka_unit_test(an_abstention_has_no_numbers),
        cmocka_unit_test(a_request_that_matches_nothing_is_refused_by_name),
        cmocka_unit_test(a_figure_that_a_model_lacks_is_null),
        cmocka_unit_test(a_problem_has_its_place_and_valid_text),
        cmocka_unit_test(a_report_gives_zero_no_sign),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
