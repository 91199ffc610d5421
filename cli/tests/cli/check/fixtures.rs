//! A test for each file under `fixtures/check`.

macro_rules! fixtures {
    ($($rule:ident { $($name:ident)* })*) => {
        pub const LISTED: &[&str] = &[$($(concat!(stringify!($rule), "/", stringify!($name)),)*)*];
        $(mod $rule {
            $(#[test]
            fn $name() {
                crate::check::rules::holds(concat!(stringify!($rule), "/", stringify!($name)));
            })*
        })*
    };
}

fixtures! {
    default_mismatch {
        fails
        fails_for_a_constant_behind_a_copy
        fails_for_the_default_of_a_type
        fails_in_three_languages
        fails_only_for_the_command_of_pasted_help
        fails_only_on_the_page_of_its_own_table
        fails_only_under_the_name_of_a_table_that_has_the_key
        fails_registry
        fails_with_a_warning_for_one_of_several_files_of_defaults
        passes
        passes_for_the_entries_of_a_list_and_what_they_expand
    }
    default_redeclared {
        fails
        passes
    }
    doc_ghost {
        fails
        fails_after_a_value_with_a_dash
        fails_after_several_values_or_a_flag_that_is_a_command
        fails_at_the_struct_that_has_the_help
        fails_before_trailing_arguments
        fails_beside_borrowed_flags
        fails_by_how_sure_the_text_makes_it
        fails_for_a_slip_in_a_plain_block
        fails_for_arguments_read_by_hand
        fails_in_a_client_configuration
        fails_in_a_list_of_go_flags
        fails_for_programs_in_subdirectories
        fails_in_restructured_and_plain_text
        fails_on_any_page_that_the_registry_names
        fails_on_pages_that_only_sound_like_history
        fails_only_for_what_a_multicall_program_lacks
        fails_only_in_its_own_row_of_a_comparison
        fails_only_outside_chat_commands_and_the_installer
        fails_under_headings_that_only_look_like_history
        fails_with_a_warning_for_a_command_alone_in_a_sentence
        fails_with_a_warning_for_a_word_that_it_looks_for_itself
        fails_with_an_error_only_in_a_sample_of_the_configuration
        passes
        passes_another_syntax
        passes_for_another_file_a_version_and_a_placeholder
        passes_for_keys_of_an_open_table_and_placeholders
        passes_when_a_macro_declares_the_parser
    }
    env_undeclared {
        fails_go_tags
        fails_in_a_module_that_a_macro_declares
        fails_in_no_document
        fails_not_in_the_registry
        fails_only_for_what_the_list_under_a_prefix_lacks
        fails_only_outside_a_private_package_of_tests
        fails_typescript
        fails_with_warnings_when_the_manual_is_elsewhere
        passes
        passes_for_what_no_user_sets
    }
    env_unread {
        fails
        fails_across_languages
        fails_declared
        fails_for_a_name_that_envy_has_no_field_for
        fails_for_a_name_that_maps_to_no_setting
        fails_python
        fails_with_a_warning_for_a_passing_mention
        passes
        passes_for_the_variable_of_a_batch_file
        passes_numbered
        passes_when_a_layer_gets_the_prefix
        passes_when_a_library_gets_the_prefix
        passes_where_generated_code_holds_the_interface
    }
    field_dropped {
        fails
        fails_generic_call
        passes
        passes_where_the_handler_ignores_the_whole_request
    }
    file_skipped {
        fails_for_a_manifest
        fails_go_that_is_cut_short
        fails
        fails_cycle
        fails_for_a_sample_that_does_not_parse
        fails_python
        passes
        passes_with_names_that_later_editions_reserve
    }
    flag_partly_read {
        fails_constructor_with_a_constant
        fails_defaults_of_its_own
        fails_go
        fails_merge
        fails_python
        fails_subcommand
        fails_typescript
        passes
        passes_for_the_ids_of_a_type_that_the_program_does_not_parse
        passes_where_the_subcommand_requires_its_own
    }
    flag_unread {
        fails_across_crates
        fails_argh
        fails_beside_a_trait_with_the_builders_names
        fails_builder
        fails_clap_2
        fails_commander
        fails_copied_and_dropped
        fails_getopts
        fails_go_cobra
        fails_go_flag
        fails_go_with_a_fork_of_pflag
        fails_go_kingpin
        fails_go_tags
        fails_go_urfave
        fails_in_a_command_that_is_part_derived
        fails_in_a_workspace
        fails_in_modules_and_bodies_that_macros_declare
        fails_lexopt
        fails_never_read
        fails_on_a_computed_command
        fails_once_for_a_struct_that_commands_share
        fails_only_in_the_members_of_the_workspace
        fails_pico_args
        fails_python_argparse
        fails_python_click
        fails_python_copies
        fails_python_script
        fails_python_typer
        fails_structopt
        fails_whatever_words_the_help_has
        fails_when_only_named_in_a_conflict
        fails_with_a_warning_beside_a_missing_module
        fails_with_a_warning_in_a_helper_that_shares_the_parser
        fails_with_a_warning_when_only_checked
        fails_with_a_warning_where_serde_leaves_it_out
        fails_with_warnings_for_what_is_only_tolerated
        fails_yargs
        passes_default_command
        passes_escapes_are_unknown
        passes_for_a_required_switch
        passes_generic_holder
        passes_go
        passes_hidden_reads
        passes_in_a_tool_of_the_tests
        passes_javascript
        passes_launcher_beside_the_program
        passes_made_by_a_trait
        passes_matches_handed_on
        passes_module_in_library_and_program
        passes_namesake_method
        passes_python
        passes_with_a_decided_literal
        passes_with_a_chosen_object
        passes_refused
        passes_rewritten_by_a_macro
        passes_shadowed_type
        passes_through_foreign_methods_with_our_names
        passes_through_the_parser
        passes_when_a_global_shares_its_id
        passes_when_it_decides_a_statement_that_sounds_pure
        passes_where_a_shared_library_builds_another_programs_parser
    }
    fn_uncalled {
        fails
        fails_go
        fails_only_for_what_neither_program_nor_binding_calls
        fails_only_for_what_no_template_calls
        passes
        passes_allowed_dead_code
        passes_api
        passes_namesake_and_api
        passes_when_registered_or_called_by_generated_code
        passes_when_the_test_cannot_see_it
    }
    registry_drift {
        fails
        fails_python
        passes
    }
    route_unserved {
        fails_actix
        fails_axum
        fails_for_a_slash_in_actix
        fails_for_braces_before_axum_0_8
        fails_for_colons_since_axum_0_8
        passes
    }
    setting_half_read {
        fails_declared_variable
        fails_overwritten
        fails_overwritten_through_copies
        fails_through_a_setter
        passes
        passes_read_before_it_is_replaced
    }
    setting_unread {
        fails
        fails_by_key_go
        fails_by_key_javascript
        fails_by_key_python
        fails_by_key_rust
        fails_config_crate
        fails_figment
        fails_go
        fails_inside_a_variant
        fails_once_for_a_field_under_several_keys
        fails_once_for_a_whole_table
        fails_only_saved
        fails_python
        fails_viper
        fails_with_a_warning_unless_the_docs_name_the_key
        fails_with_a_warning_when_read_without_a_type
        fails_zod
        passes
        passes_behind_a_macro_that_dispatches
        passes_library
        passes_when_read_from_the_untyped_file
        passes_when_sent_on_as_json
        passes_with_a_waiver_for_one_name_of_a_shared_table
    }
    unordered_iteration {
        fails
        fails_go
        fails_serialized
        passes
    }
    waiver_stale {
        fails
        passes
    }
    wire_mismatch {
        fails
        fails_through_a_helper
        passes
    }
}
