if vim.g.loaded_pillion then
  return
end
vim.g.loaded_pillion = true

if vim.fn.has("nvim-0.11") == 0 then
  vim.notify("pillion needs Neovim 0.11 or later", vim.log.levels.WARN)
  return
end

vim.api.nvim_create_user_command("Pillion", function(call)
  require("pillion.commands").run(call)
end, {
  desc = "Ask pillion, or review what it proposes",
  nargs = "*",
  range = true,
  bang = true,
  complete = function(lead, line, position)
    return require("pillion.commands").complete(lead, line:sub(1, position))
  end,
})

local group = vim.api.nvim_create_augroup("pillion", {})

-- vim.lsp.enable would miss files that have no filetype. BufReadPost covers
-- the hidden buffers that an accepted edit loads.
vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile", "BufFilePost", "BufWritePost" }, {
  group = group,
  callback = function(event)
    require("pillion.client").attach(event.buf)
  end,
})

local function highlights()
  for name, link in pairs({
    PillionOld = "DiffDelete",
    PillionNew = "DiffAdd",
    PillionLabel = "DiagnosticInfo",
    PillionWarning = "WarningMsg",
    PillionGood = "DiagnosticOk",
    PillionBad = "DiagnosticError",
    PillionDim = "Comment",
    PillionTitle = "Title",
    PillionTool = "Function",
    PillionPrompt = "Title",
    PillionPromptLine = "CursorLine",
    PillionButton = "Special",
    PillionLink = "Underlined",
  }) do
    vim.api.nvim_set_hl(0, name, { link = link, default = true })
  end
  vim.api.nvim_set_hl(0, "PillionText", { default = true })
end
highlights()
vim.api.nvim_create_autocmd("ColorScheme", { group = group, callback = highlights })

require("pillion.keys").bind()

-- A plugin manager may load this after files are open.
for _, buf in ipairs(vim.api.nvim_list_bufs()) do
  if vim.api.nvim_buf_is_loaded(buf) then
    require("pillion.client").attach(buf)
  end
end
