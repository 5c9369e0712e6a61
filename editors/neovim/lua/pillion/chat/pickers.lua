-- Picking who answers, in what role, in which conversation, and with what attached.
local chat = require("pillion.chat")
local context = require("pillion.chat.context")
local ui = require("pillion.ui")

local M = {}

---Calls back with the item of that name or, given no name, the one that the user picks.
---@generic T
---@param items T[]
---@param name string
---@param noun string
---@param describe fun(item: T): string, string? its name, and what the list says of it
---@param chosen fun(item: T)
local function named_or_picked(items, name, noun, describe, chosen)
  if name == "" then
    return ui.select(items, ("Which %s?"):format(noun), function(item)
      local label, detail = describe(item)
      return detail and ("%s  (%s)"):format(label, detail) or label
    end, chosen)
  end
  local item = vim.iter(items):find(function(candidate)
    local label = describe(candidate)
    return label == name or vim.endswith(label, "/" .. name)
  end)
  if not item then
    return ui.say(("there is no %s %s; leave the name out to pick one"):format(noun, name))
  end
  chosen(item)
end

---Picks the model or the agent that answers from the next turn on.
---@param name string
function M.answerer(name)
  chat.with_choices(function(choices)
    if #choices.answerers == 0 then
      return ui.say("no model is set up; :Pillion setup mends it")
    end
    named_or_picked(choices.answerers, name, "model or agent", function(answerer)
      return answerer.label, answerer.detail
    end, function(answerer)
      chat.answerer = answerer
      chat.redraw()
      ui.say(answerer.label .. " answers next")
    end)
  end)
end

---@param name string
function M.role(name)
  chat.with_choices(function(choices)
    local roles = vim.list_extend(
      { { label = "none" } },
      vim.tbl_map(function(role)
        return { label = role, role = role }
      end, choices.roles)
    )
    named_or_picked(roles, name, "role", function(item)
      return item.label
    end, function(item)
      chat.role = item.role
      chat.redraw()
      ui.say("the role is " .. item.label)
    end)
  end)
end

function M.session()
  chat.with_choices(function(choices)
    if #choices.sessions == 0 then
      return ui.say("this project has no conversation yet")
    end
    ui.select(choices.sessions, "Which conversation?", function(session)
      local mark = session.id == chat.conversation.session and "*" or " "
      return ("%s %s  %s"):format(mark, session.updated:sub(1, 10), session.title)
    end, function(session)
      chat.answerer = nil -- it has its own
      chat.show({ session = session.id })
    end)
  end)
end

---Adds something to the next message, and goes to the prompt.
---@param what string as context.add takes it
local function add(what)
  local failure = context.add(what)
  if failure then
    return ui.say(failure)
  end
  require("pillion.chat.panel").focus_prompt()
end

---@param what string empty has the user pick
function M.attachment(what)
  if what ~= "" then
    return add(what)
  end
  local buf = context.code_buffer()
  local kinds = {
    { "This file's diagnostics", "diagnostics" },
    { "The git diff", "diff" },
    { "The picture in the clipboard", "clipboard:" },
    { "A file, a picture or a URL…" },
    buf and { "This file", vim.api.nvim_buf_get_name(buf) },
  }
  ui.select(kinds, "Add what?", function(kind)
    return kind[1]
  end, function(kind)
    if kind[2] then
      return add(kind[2])
    end
    vim.ui.input({ prompt = "Path or URL: ", completion = "file" }, function(typed)
      if typed and typed ~= "" then
        add(typed)
      end
    end)
  end)
end

return M
