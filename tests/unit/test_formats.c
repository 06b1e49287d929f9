/* Each tool's files, from made-up values. */
#include "tests/unit/reading.h"

#include <stdlib.h>
#include <string.h>

#include "api/formats/import.h"
#include "api/formats/mapping.h"
#include "api/formats/table_writer.h"
#include "api/render.h"

#define ASEG_HEAD                                                                                  \
    "# Title Segmentation Statistics\n# cvs_version $Id: mri_segstats.c,v 1.121 2016 x Exp $\n"    \
    "# user secret\n# subjectname secret\n"                                                        \
    "# Measure SegmentedTotalIntraCranialVol, sTIV, Segmented Volume, 0.0, mm^3\n"                 \
    "# Measure BrainSegVol-to-eTIV, BrainSegVol-to-eTIV, Ratio, 0.8, unitless\n"                   \
    "# Measure EstimatedTotalIntraCranialVol, eTIV, Estimated Volume, 1500000.25, mm^3\n"          \
    "# NRows 3\n# ColHeaders Index SegId NVoxels Volume_mm3 StructName\n"                          \
    " 1 10 7000 7100.5 Left-Thalamus-Proper\n"
#define ASEG ASEG_HEAD " 2 30 0 0.0 Left-vessel\n 3 17 0 0.0 Left-Hippocampus\n"
#define APARC(side, annotation, more)                                                              \
    "# Table of statistics\n# cvs_version 7.4.1\n# hemi " side "\n"                                \
    "# AnnotationFile ../label/" side "." annotation ".annot\n" more                               \
    "# Measure Cortex, CortexVol Total cortical gray matter volume, 450000.5, mm^3\n"              \
    "# ColHeaders StructName NumVert SurfArea GrayVol ThickAvg\nentorhinal 500 400 -nan 3.25\n"

static const struct input_rules as_a = {.options = {.subject_id = "A"}};

static double feature(const struct input *input, size_t row, const char *name)
{
    return cells_get(&input->table.visits[row].features, names_find(&input->table.features, name));
}

static void assert_feature(const char *text, const struct input_rules *rules, const char *name,
                           double value)
{
    struct input input = accepted(text, rules);
    if (feature(&input, 0, name) != value) {
        print_error("%s\ngave %g for %s\n", text, feature(&input, 0, name), name);
    }
    assert_true(feature(&input, 0, name) == value);
    input_free(&input);
}

static struct mapping mapping_of(const char *text)
{
    struct mapping mapping;
    struct error error;
    json_t *json = json_loads(text, 0, NULL);
    assert_int_equal(mapping_read(&mapping, json, &error), STATUS_OK);
    json_decref(json);
    return mapping;
}

/* `texts` ends with NULL. */
static enum status read_all(struct input *out, const char *const *texts,
                            const struct input_rules *rules, struct error *error)
{
    struct import import;
    import_start(&import, out, rules, error);
    while (*texts != NULL &&
           import_add(
               &import,
               &(struct import_file){.format = INPUT_ANY, .bytes = *texts, .size = strlen(*texts)},
               texts[1] == NULL)) {
        texts++;
    }
    return import_finish(&import);
}

static void assert_joined(const char *const *texts, const char *expected)
{
    struct input input;
    struct error error;
    assert_int_equal(read_all(&input, texts, &to_enrol, &error), STATUS_OK);
    json_t *visits = json_array();
    for (size_t row = 0; row < input.table.count; row++) {
        json_array_append_new(visits, render_visit(&input.table, row));
    }
    assert_json(visits, expected);
    input_free(&input);
}

static void stats_files_make_one_visit(void **state)
{
    (void)state;
    assert_reads_as(
        ASEG APARC("lh", "aparc", ""), &as_a,
        "[{'subject_id':'A','visit':'bl','icv':1500000.25,'features':{"
        "'mri_aseg_volume':{'Thalamus_L':7100.5,'Vessel_L':0.0},"
        "'mri_dk_thickness':{'Entorhinal_L':3.25},'mri_dk_area':{'Entorhinal_L':400.0}},'sources':{"
        "'mri_aseg_volume':{'tool':'FreeSurfer','version':'6.0','atlas':'aseg','unit':'mm3'},"
        "'mri_dk_thickness':{'tool':'FreeSurfer','version':'7.4.1','atlas':'Desikan-Killiany',"
        "'unit':'mm'},'mri_dk_area':{'tool':'FreeSurfer','version':'7.4.1',"
        "'atlas':'Desikan-Killiany','unit':'mm2'}}}]",
        "['sTIV','BrainSegVol-to-eTIV']");
    struct input anonymous =
        accepted(ASEG APARC("lh", "aparc", "") APARC("rh", "aparc", ""), &to_score);
    assert_true(anonymous.table.count == 1 && !anonymous.is_batch);
    input_free(&anonymous);
    refused(ASEG, &to_enrol, "missing_subject_id");
    refused(ASEG_HEAD, &as_a, "truncated_stats");
    refused(APARC("lh", "BA_exvivo", ""), &as_a, "unknown_stats");
    assert_int_equal(refused(ASEG_HEAD " 2 30 0\n", &as_a, "ragged_row").row, 11);
}

static void atlases_and_surfaces_stay_apart(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        const char *feature;
        double value;
    } cases[] = {
        {APARC("rh", "aparc.DKTatlas", ""), "mri_dkt_thickness:Entorhinal_R", 3.25},
        {APARC("lh", "aparc.DKTatlas.mapped", ""), "mri_dkt_area:Entorhinal_L", 400},
        {APARC("lh", "aparc", "# Measure Cortex, PialSurfArea, Area, 9, mm^2\n"),
         "mri_dk_pial_area:Entorhinal_L", 400},
        {"# FastSurfer_version 2.3.0\n# ColHeaders SegId Volume_mm3 StructName\n"
         "1006 1900 ctx-lh-entorhinal\n",
         "mri_dkt_voxel_volume:Entorhinal_L", 1900},
        {"Measure:volume\tLeft-Thalamus\n004\t7000\n", "mri_aseg_volume:Thalamus_L", 7000},
        {"id,Left.Thalamus.Proper\n004,7000\n", "mri_aseg_volume:Thalamus_L", 7000},
        {"SubjID,Lthal\n004,7000\n", "mri_aseg_volume:Thalamus_L", 7000},
        {",total intracranial,left thalamus\r\nA,1e6,7000\r\n", "mri_aseg_volume:Thalamus_L", 7000},
        {"RID,ST61SV\n4,7000\n", "mri_aseg_volume:Thalamus_L", 7000},
        {"rh.aparc.thickness\trh_cuneus_thickness\nA\t2\n", "mri_dk_thickness:Cuneus_R", 2},
        {"SubjID,R_cuneus_thickavg\nA,2\n", "mri_dk_thickness:Cuneus_R", 2},
        {"RID,ST82TA\n4,2\n", "mri_dk_thickness:Cuneus_R", 2},
        {"rh.aparc.DKTatlas.area\trh_cuneus_area\nA\t2\n", "mri_dkt_area:Cuneus_R", 2},
        {"rh.aparc.pial.area\trh_cuneus_area\nA\t2\n", "mri_dk_pial_area:Cuneus_R", 2},
        {"id\trh_cuneus_area\nA\t2\n", "mri_aparc_area:Cuneus_R", 2},
        {"lh.aparc.a2009s.area\tlh_G&S_paracentral_area\nA\t2\n",
         "mri_destrieux_area:G_and_S_paracentral_L", 2},
        {"participant_id\tpet-volume_group-X_atlas-AAL2_trc-18FFDG_pvc-rbv_ROI-FCmed_L_intensity\n"
         "sub-1\t1.5\n",
         "pet_18ffdg_aal2_rbv:OFCmed_L", 1.5},
        {"participant_id\tt1-volume_group-X_atlas-AAL2_ROI-Vermis_3_intensity\nsub-1\t0.5\n",
         "mri_aal2_intensity:Vermis_3", 0.5},
        {"participant_id\tt1-freesurfer_atlas-desikan_ROI-lh_cuneus_thickness\nsub-1\t2\n",
         "mri_dk_thickness:Cuneus_L", 2},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_feature(cases[i].text, &as_a, cases[i].feature, cases[i].value);
    }
    refused("Measure:volume\tLeft-Thalamus\nA\t0.45\n", &to_enrol, "ambiguous_unit");
    refused("Measure:mean\tLeft-Thalamus\nA\t80\n", &to_score, "no_matching_features");
    refused("id,Left-Thalamus,Left-Thalamus-Proper\nA,7000,7100\n", &to_enrol, "duplicate_name");
    assert_reads_as("lh.aparc.thickness\tlh_cuneus_thickness\teTIV\teTIV\n004\t0.0\t9\t9\n",
                    &to_enrol, "[{'subject_id':'004','visit':'bl','icv':9.0}]", "['eTIV']");
}

static void pet_files_must_say_what_they_measured(void **state)
{
    (void)state;
    static const char gtm[] = " 1 17 Left-Hippocampus subcort_gm 1200 80.5 1.25 0.09\n";
    struct input_rules rules = {.purpose = PURPOSE_SCORE};
    refused(gtm, &rules, "missing_source");
    rules.options = (struct import_options){.tracer = "FDG", .reference = "pons"};
    assert_feature(gtm, &rules, "pet_fdg_gtm:Hippocampus_L", 1.25);

    static const char means[] =
        "\tlabel_name\tmean_scalar\n0\tBackground\t0.1\n1\tCFCpost_R\t1.5\n";
    refused(means, &to_score, "missing_source");
    struct input input;
    struct error error;
    struct import import;
    import_start(&import, &input, &to_enrol, &error);
    struct import_file file = {
        .name = "x/sub-01_ses-M000_trc-18FFDG_pet_space-AAL2_suvr-pons_statistics.tsv",
        .format = INPUT_TABLE,
        .bytes = means,
        .size = sizeof means - 1};
    assert_true(import_add(&import, &file, true));
    assert_int_equal(import_finish(&import), STATUS_OK);
    assert_json(
        render_visit(&input.table, 0),
        "{'subject_id':'sub-01','visit':'bl','features':{'pet_18ffdg_aal2':{'OFCpost_R':1.5}},"
        "'sources':{'pet_18ffdg_aal2':{'tool':'Clinica','atlas':'AAL2','unit':'SUVR',"
        "'tracer':'18FFDG','reference':'pons'}}}");
    input_free(&input);
}

static void a_tools_zero_is_missing(void **state)
{
    (void)state;
    static const char *const files[] = {
        "RID,ST10CV,ST29SV,ST24TA\n2,0,0,0\n",
        "Measure:volume,Left-Hippocampus,CC_Central,EstimatedTotalIntraCranialVol\n2,0,0.0,0.0\n",
        "subject,total intracranial,ctx-lh-cuneus\n2,,0\n",
        "participant_id,t1-freesurfer_atlas-desikan_ROI-lhcuneus_thickness\n2,0\n"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        assert_reads_as(files[i], &to_enrol, "[{'subject_id':'2','visit':'bl'}]", "[]");
    }
    assert_feature("RID,ST154SV\n2,600000\n", &to_enrol, "mri_aseg_volume:TotalGrayVol", 600000);
}

static void paths_and_images_give_the_subjects_id(void **state)
{
    (void)state;
    static const char *const files[] = {
        "Measure:volume,Left-Hippocampus\n/home/secret/sub-01/stats/aseg.stats,4000\n",
        "Measure:volume,visit,Left-Hippocampus\n/home/secret/sub-01,bl,4000\n",
        "lh.aparc.thickness,lh_cuneus_thickness\nsub-01/,2\n",
        "subject,total intracranial\nsub-01_T1w,1500000\n"};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct input input = accepted(files[i], &to_enrol);
        assert_string_equal(input.table.visits[0].subject_id, "sub-01");
        input_free(&input);
    }
    assert_reads_as("participant_id,age\n/2024/17,89+\n", &to_enrol,
                    "[{'subject_id':'/2024/17','visit':'bl','age':89.0}]", "[]");
    refused("Measure:volume,s1,s2\nLeft-Hippocampus,4000,4100\n", &to_enrol, "no_features");
}

static void adni_conventions(void **state)
{
    (void)state;
    assert_reads_as(
        "RID,PTID,VISCODE,DX_bl,DX,AGE,Years_bl,PTGENDER,MMSE,ADAS11,ADAS13,CDRSB,ABETA,FDG,TAU_"
        "bl\n"
        "0012,x,m24,LMCI,MCI to Dementia,70,2.5,Female,-1,20,31,4,>1700,-4,300\n",
        &to_enrol,
        "[{'subject_id':'12','visit':'m24','diagnosis':'AD','age':72.5,'sex':'F',"
        "'scores':{'adas_cog_11':20.0,'adas_cog_13':31.0},'features':{'csf':{'ABETA':1700.0}},"
        "'sources':{'csf':{'unit':'pg/mL'}}}]",
        "['PTID','DX_bl','CDRSB','TAU_bl']");
    refused("RID,ADAS11\n1,71\n", &to_enrol, "out_of_range");
    assert_reads_as("RID,VISCODE,VISCODE2,OVERALLQC,ST10CV,ST24TS\n1,v02,scmri,Pass,5,1\n"
                    "1,v02,scmri,Pass,6,1\n1,v02,scmri,Fail,7,1\n",
                    &to_enrol, "[{'subject_id':'1','visit':'bl','icv':6.0}]",
                    "['VISCODE','ST24TS','(earlier rows of a visit that comes again)',"
                    "'(rows that did not pass quality control: 1)']");
}

static void a_mapping_withholds_what_gives_the_answer_away(void **state)
{
    (void)state;
    struct mapping mapping = mapping_of(
        "{\"columns\":{\"Patient\":\"subject_id\",\"Grp\":\"diagnosis\",\"Seen\":\"date\","
        "\"notes\":null,"
        "\"FAQ\":\"clinic:faq\",\"FDG *\":\"pet:*\",\"*\":\"mri:*\"},\"missing\":[-999],"
        "\"values\":{\"diagnosis\":{\"1\":\"AD\"}},\"sources\":{\"pet\":{\"tracer\":\"FDG\"}},"
        "\"date_order\":\"dmy\"}");
    struct input_rules rules = {.options = {.mapping = &mapping}};
    assert_reads_as(
        "Unnamed: 0,patient,GRP,Seen,age,notes,CDR,dx_m24,MoCA total,FAQ,FDG_a,b,c\n"
        "0,007,1.0,03/04/2020,-999,hello,1,2,20,9,1.5,2,-999.0\n",
        &rules,
        "[{'subject_id':'007','visit':'bl','date':'2020-04-03','diagnosis':'AD','features':"
        "{'clinic':{'faq':9.0},'pet':{'a':1.5},'mri':{'b':2.0}},'sources':{'pet':{'tracer':'FDG'}}}"
        "]",
        "['Unnamed: 0','notes','CDR','dx_m24','MoCA total']");
    mapping_free(&mapping);

    struct error error;
    json_t *json = json_pack("{s:{s:s}}", "columns", "Grp", "diagnosys");
    assert_int_equal(mapping_read(&mapping, json, &error), STATUS_INVALID);
    assert_string_equal(error.pointer, "/columns/Grp");
    mapping_free(&mapping);
    json_decref(json);
}

static void a_pattern_takes_no_hospital_number(void **state)
{
    (void)state;
    struct mapping mapping = mapping_of("{\"columns\":{\"*\":\"mri:*\"}}");
    struct input_rules rules = {.options = {.mapping = &mapping}};
    assert_reads_as("subject_id,MRN,Date of birth,TMT-B,mRNA\nA,77123,19490817,80,1\n", &rules,
                    "[{'subject_id':'A','visit':'bl','features':{'mri':{'mRNA':1.0}}}]",
                    "['MRN','Date of birth','TMT-B']");
    mapping_free(&mapping);
}

static void titles_spellings_and_charsets(void **state)
{
    (void)state;
    assert_reads_as(
        "Memory clinic, export of 2024\nsep=;\n\nID;Gender;DX;date;mri:a\n"
        "007;Female;CN;4.3.2020;\u22121,5\n008;m;nc;5 Mar 2020;NA\n",
        &to_enrol,
        "[{'subject_id':'007','visit':'bl','date':'2020-03-04','sex':'F','diagnosis':'CN',"
        "'features':{'mri':{'a':-1.5}}},"
        "{'subject_id':'008','visit':'bl','date':'2020-03-05','sex':'M','diagnosis':'CN'}]",
        "[]");
    assert_int_equal(refused("Title\nid,mmse\nA,31\n", &to_enrol, "out_of_range").row, 3);
    static const char latin[] = "subject_id,site\nA,Z\xfcrich\n";
    refused(latin, &to_enrol, "invalid_encoding");
    struct input input;
    struct error error;
    struct import import;
    import_start(&import, &input, &to_enrol, &error);
    struct import_file file = {
        .format = INPUT_ANY, .bytes = latin, .size = sizeof latin - 1, .charset = "windows-1252"};
    assert_true(import_add(&import, &file, true));
    assert_int_equal(import_finish(&import), STATUS_OK);
    assert_string_equal(input.table.visits[0].site, "Z\u00fcrich");
    input_free(&input);
}

static void files_join_by_name_by_date_and_by_person(void **state)
{
    (void)state;
    assert_joined(
        (const char *[]){"id,date,pet:p\nA,2021-02-01,4\nA,2020-01-20,3\nA,2023-01-01,5\n",
                         "id,visit,date,age,mri:m\nA,bl,2020-01-05,70,1\nA,m12,2021-01-07,71,2\n",
                         "participant_id\tsex\tgroup\nA\tF\tMCI\n", NULL},
        "[{'subject_id':'A','visit':'m12','date':'2021-01-07','age':71.0,'sex':'F',"
        "'features':{'pet':{'p':4.0},'mri':{'m':2.0}}},"
        "{'subject_id':'A','visit':'bl','date':'2020-01-05','age':70.0,'sex':'F','diagnosis':'MCI',"
        "'features':{'pet':{'p':3.0},'mri':{'m':1.0}}},"
        "{'subject_id':'A','visit':'2023-01-01','date':'2023-01-01','sex':'F',"
        "'features':{'pet':{'p':5.0}}}]");
    assert_joined(
        (const char *[]){"id,mri:m\nsub-1_ses-10,2\nsub-1_ses-9,1\n", "id,dx\nsub-1,AD\n", NULL},
        "[{'subject_id':'sub-1','visit':'ses-10','features':{'mri':{'m':2.0}}},"
        "{'subject_id':'sub-1','visit':'ses-9','diagnosis':'AD','features':{'mri':{'m':1.0}}}]");
    struct input input;
    struct error error;
    const char *differing[] = {"id,mri:m\nA,1\n", "id,mri:m\nA,2\n", NULL};
    assert_int_equal(read_all(&input, differing, &to_enrol, &error), STATUS_CONFLICT);
    const char *unplaced[] = {"id,visit\nA,m12\nA,m24\n", "id,mri:m\nA,2\n", NULL};
    assert_int_equal(read_all(&input, unplaced, &to_enrol, &error), STATUS_INVALID);
    assert_string_equal(error.code, "ambiguous_visit");
}

static void all_faults_are_listed_and_good_rows_go_in(void **state)
{
    (void)state;
    const char *texts[] = {"id,mmse,mri:a\nA,31,x\nB,20,1\nC\n",
                           "[{\"subject_id\":\"D\",\"age\":-1}]", "id,mri:a\nE,1.5\nF,\"2,5\"\n",
                           "id,age,mri:a\nB,70,2\n", NULL};
    struct import_faults faults = {0};
    struct input_rules rules = {.options = {.faults = &faults}};
    struct input input;
    struct error error;
    assert_int_equal(read_all(&input, texts, &rules, &error), STATUS_INVALID);
    assert_string_equal(error.column, "mmse");
    static const char *const codes[] = {"out_of_range", "not_a_number",     "ragged_row",
                                        "out_of_range", "ambiguous_number", "value_conflict"};
    assert_int_equal(faults.count, COUNT_OF(codes));
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        assert_string_equal(faults.listed[i].code, codes[i]);
    }
    faults.are_skipped = true;
    faults_free(&faults);
    assert_int_equal(read_all(&input, texts, &rules, &error), STATUS_OK);
    assert_int_equal(faults.visits, 6);
    assert_int_equal(input.table.count, 1);
    assert_json(
        render_visit(&input.table, 0),
        "{'subject_id':'B','visit':'bl','scores':{'mmse':20.0},'features':{'mri':{'a':1.0}}}");
    input_free(&input);
    faults_free(&faults);
}

static void a_written_table_reads_back_and_stays_text(void **state)
{
    (void)state;
    static const char subjects[] =
        "[{\"subject_id\":\"=1+1\",\"site\":\"'@x\",\"diagnosis\":\"-a,\\\"b\\\"\",\"excluded\":"
        "true,"
        "\"features\":{\"+m\":{\"a\":-0.30000000000000004}},"
        "\"sources\":{\"+m\":{\"tool\":\"a;b=c\\\\\",\"version\":\"7\"}}},"
        "{\"subject_id\":\"007\",\"visit\":\"1-2\",\"site\":\"'x\"},{\"subject_id\":\"Total\"}]";
    struct input first;
    struct input second;
    struct error error;
    assert_int_equal(
        input_read(&first, INPUT_JSON, subjects, sizeof subjects - 1, &to_enrol, &error),
        STATUS_OK);
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    table_write(stream, &first.table, FOR_SPREADSHEETS);
    assert_int_equal(fclose(stream), 0);
    assert_non_null(strstr(text, ",'+m:a,"));
    assert_non_null(
        strstr(text, "\n'=1+1,bl,,\"'-a,\"\"b\"\"\",,,,,''@x,true,-0.30000000000000004,"));
    assert_non_null(strstr(text, "\n'007,'1-2,"));
    assert_int_equal(input_read(&second, INPUT_TABLE, text, size, &to_enrol, &error), STATUS_OK);
    assert_int_equal(second.table.visits[0].inclusion, INCLUSION_EXCLUDED);
    for (size_t row = 0; row < first.table.count; row++) {
        json_t *visits[] = {render_visit(&first.table, row), render_visit(&second.table, row)};
        assert_true(json_equal(visits[0], visits[1]));
        json_decref(visits[0]);
        json_decref(visits[1]);
    }
    free(text);
    input_free(&second);
    input_free(&first);
}

static void numbers_are_written_short_and_exact(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "0",          "100",   "-0.5",  "0.000001", "10.0304", "999999999.999999",
        "1000000000", "1e-07", "1e+30", "0.1234567"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        char text[32];
        FILE *stream = fmemopen(text, sizeof text, "w");
        cells_write_number(stream, strtod(texts[i], NULL));
        assert_int_equal(fclose(stream), 0);
        assert_string_equal(text, texts[i]);
    }
}

/* Under the sanitizers this finds a reader that looks past the end. */
static void every_prefix_is_read_or_refused(void **state)
{
    (void)state;
    static const char *const texts[] = {
        ASEG APARC("lh", "aparc", ""), " 1 17 Left-Hippocampus gm 1200 80.5 1.25 0.09\n",
        "T\nRID,ABETA,source:csf,ST29SV\n1,>17,\"tool=a\\;b; unit=c\",3000\n"};
    struct input_rules rules = {.options = {.subject_id = "A", .tracer = "t", .reference = "r"}};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        for (size_t size = 1; size <= strlen(texts[i]); size++) {
            char *bytes = malloc(size);
            memcpy(bytes, texts[i], size);
            struct input input;
            struct error error;
            enum status status = input_read(&input, INPUT_TABLE, bytes, size, &rules, &error);
            assert_true(status == STATUS_OK ? input.table.count == 1 : status == error.status);
            input_free(&input);
            free(bytes);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stats_files_make_one_visit),
        cmocka_unit_test(atlases_and_surfaces_stay_apart),
        cmocka_unit_test(pet_files_must_say_what_they_measured),
        cmocka_unit_test(a_tools_zero_is_missing),
        cmocka_unit_test(paths_and_images_give_the_subjects_id),
        cmocka_unit_test(adni_conventions),
        cmocka_unit_test(a_mapping_withholds_what_gives_the_answer_away),
        cmocka_unit_test(a_pattern_takes_no_hospital_number),
        cmocka_unit_test(titles_spellings_and_charsets),
        cmocka_unit_test(files_join_by_name_by_date_and_by_person),
        cmocka_unit_test(all_faults_are_listed_and_good_rows_go_in),
        cmocka_unit_test(a_written_table_reads_back_and_stays_text),
        cmocka_unit_test(numbers_are_written_short_and_exact),
        cmocka_unit_test(every_prefix_is_read_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
