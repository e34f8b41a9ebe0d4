-- A copy of the database answers with the simulated provider, and holds no key.
DELETE FROM ir_config_parameter
 WHERE key IN (
       'odoogate_assistant.provider',
       'odoogate_assistant.url',
       'odoogate_assistant.model',
       'odoogate_assistant.key'
);
